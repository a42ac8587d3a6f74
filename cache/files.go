package cache

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/snowducks/snowducks/internal/sqlerr"
)

// A file is <results or samples>/<scope>/t_<name>-<random>.parquet under the data path. It is never
// changed or reused, and until it is published its name ends in .tmp, which DuckLake's own cleanup spares.
const (
	resultsFolder = "results"
	samplesFolder = "samples"
	scratchSuffix = ".tmp"
)

var errDamaged = errors.New("the cached file was missing or damaged")

// lease keeps a file from being deleted, by a shared lock that every process on this data path sees
// and that ends with its process.
type lease struct {
	file    *os.File
	path    string
	scratch bool // deleted with the last reference
	refs    atomic.Int64
}

func (l *lease) release() {
	if l.refs.Add(-1) > 0 {
		return
	}
	if l.scratch {
		_ = os.Remove(l.path) // or else the next sweep will
	}
	_ = l.file.Close()
}

// lockFile opens and locks a file, and fails with fs.ErrNotExist if it was deleted in between.
func lockFile(path string, flag, how int) (*lease, error) {
	file, err := os.OpenFile(path, flag, 0o600)
	if err != nil {
		return nil, err
	}
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		err = syscall.Flock(int(file.Fd()), how)
	}
	if err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	l := &lease{file: file, path: path}
	l.refs.Store(1)
	return l, nil
}

// claim locks a file that nobody is using, in order to delete it. It fails with errBusy if somebody is.
func claim(path string) (*lease, error) {
	return lockFile(path, os.O_RDONLY, syscall.LOCK_EX|syscall.LOCK_NB)
}

const errBusy = syscall.EWOULDBLOCK

func (c *Cache) localPath(file string) string {
	return filepath.Join(c.Folder, filepath.FromSlash(file))
}

// create makes the scratch file that the entry's rows go to.
func (c *Cache) create(e *entry) (l *lease, err error) {
	folder := filepath.Join(c.Folder, samplesFolder, e.Scope)
	err = c.do("create", func() error {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return err
		}
		for range 3 { // a sweep can take the new file before it is locked
			name := "t_" + e.Hash[:NameLength] + "-" + strings.ToLower(rand.Text()[:16]) + ".parquet" + scratchSuffix
			if l, err = lockFile(filepath.Join(folder, name), os.O_RDWR|os.O_CREATE|os.O_EXCL, syscall.LOCK_SH); !errors.Is(err, fs.ErrNotExist) {
				break
			}
		}
		return err
	})
	if err != nil {
		return nil, c.diskError(err)
	}
	l.scratch = true
	return l, nil
}

// lease opens the entry's file, and fails with errDamaged unless that many of its rows are exactly as they were published.
func (c *Cache) lease(ctx context.Context, e *entry, rows int64) (*lease, error) {
	path := c.localPath(e.File.Path)
	l, err := c.openIntact(e, path, rows)
	if c.Bucket != nil && errors.Is(err, errDamaged) {
		if _, err = c.share(ctx, "copy "+path, func() (any, error) { return nil, c.copyFromBucket(e) }); err == nil {
			l, err = c.openIntact(e, path, rows)
		}
		c.wakeUpkeep()
	}
	return l, err
}

func (c *Cache) openIntact(e *entry, path string, rows int64) (*lease, error) {
	l, err := lockFile(path, os.O_RDONLY, syscall.LOCK_SH)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil, errDamaged
	}
	if err != nil {
		return nil, c.diskError(err)
	}
	if !isIntact(e, l.file, rows) {
		l.release()
		return nil, errDamaged
	}
	return l, nil
}

func (c *Cache) copyFromBucket(e *entry) error {
	scratch, err := c.create(e)
	if err != nil {
		return err
	}
	defer scratch.release()
	if err := c.Bucket.Download(c.life, e.File.Path, scratch.path); errors.Is(err, fs.ErrNotExist) {
		return errDamaged
	} else if err != nil {
		return err
	}
	return c.diskError(c.settle(&lease{file: scratch.file, path: scratch.path}, c.localPath(e.File.Path)))
}

func (c *Cache) diskError(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return sqlerr.New(sqlerr.DiskFull, "the disk that holds the cache is full").
			WithHint("Free some space, lower --max-disk, or run `snowducks cache gc`. Cached results still work.")
	}
	return sqlerr.New(sqlerr.IO, "the cache's files cannot be used: %v", err).
		WithHint("Check that the data path is writable; `snowducks doctor` tests it.")
}
