package cache

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
)

// sweep deletes the files that a crash left, and returns how many unknown ones are still in use.
//
// A fill holds its locks from before its file exists until after its commit. So a file is a stray
// only if the catalog still does not know it once we have held those locks ourselves.
func (c *Cache) sweep(ctx context.Context) (busy int, err error) {
	known, err := c.Catalog.Files(ctx)
	if err != nil {
		return 0, err
	}
	files := c.localFiles()
	if c.Bucket != nil {
		objects, err := c.Bucket.List(ctx, "")
		if err != nil {
			return 0, err
		}
		for _, object := range objects {
			files = append(files, object.Key)
		}
	}
	var suspects []string
	for _, file := range files {
		switch {
		case known[file] || !isOurs(file):
		case strings.HasSuffix(file, scratchSuffix): // its name changes before it is published
			if failure := c.do("sweep", func() error { return removeUnused(c.localPath(file), false) }); !errors.Is(failure, errBusy) {
				err = errors.Join(err, failure)
			}
		case c.mayBeFilling(ctx, file):
			busy++
		default:
			suspects = append(suspects, file)
		}
	}
	if len(suspects) == 0 || err != nil {
		return busy, err
	}
	if known, err = c.Catalog.Files(ctx); err != nil {
		return 0, err
	}
	for _, file := range suspects {
		if !known[file] {
			err = errors.Join(err, c.do("sweep", func() error {
				return errors.Join(removeUnused(c.localPath(file), true), c.deleteFile(ctx, file, true))
			}))
		}
	}
	return busy, err
}

func (c *Cache) mayBeFilling(ctx context.Context, file string) bool {
	l, err := claim(c.localPath(file))
	if err == nil {
		l.release()
	}
	if errors.Is(err, errBusy) || c.Bucket == nil {
		return errors.Is(err, errBusy)
	}
	brief, cancel := context.WithTimeout(ctx, 200*time.Millisecond) // another machine's fill shows only in the catalog's lock
	defer cancel()
	unlock, err := c.Catalog.Lock(brief, path.Base(file)[len("t_"):][:NameLength])
	if err == nil {
		unlock()
	}
	return err != nil
}

// localFiles lists the files in the folder that have names of ours, relative to it.
func (c *Cache) localFiles() []string {
	var files []string
	for _, folder := range []string{resultsFolder, samplesFolder} {
		scopes, _ := os.ReadDir(filepath.Join(c.Folder, folder))
		for _, scope := range scopes {
			names, _ := os.ReadDir(filepath.Join(c.Folder, folder, scope.Name()))
			for _, name := range names {
				if file := path.Join(folder, scope.Name(), name.Name()); isOurs(file) {
					files = append(files, file)
				}
			}
		}
	}
	return files
}

func isOurs(file string) bool {
	matches, _ := path.Match("*s/r_*/t_"+strings.Repeat("[0-9a-f]", NameLength)+"-*.parquet*", file)
	return matches
}

// copyGrace spares a new copy between its download and its first read, where its absence would pass for damage.
const copyGrace = time.Second

// trimCopies deletes the local copies of files that are no longer entries, by force if asked, and then
// the least recently used until the rest fit. It returns how many are still being read.
func (c *Cache) trimCopies(force bool) (busy int) {
	dead := map[string]bool{}
	for _, file := range c.localFiles() {
		if !strings.HasSuffix(file, scratchSuffix) {
			dead[file] = true
		}
	}
	var excess []string
	room := c.MaxLocalDisk
	c.mu.Lock()
	for element := c.byUse.Front(); element != nil; element = element.Next() {
		file := element.Value.(*entry).File
		if dead[file.Path] && file.Size <= room {
			room -= file.Size
		} else if dead[file.Path] {
			excess = append(excess, c.localPath(file.Path))
		}
		delete(dead, file.Path)
	}
	c.mu.Unlock()
	for file := range dead {
		if removeUnused(c.localPath(file), force) != nil {
			busy++
		}
	}
	for _, path := range excess {
		if info, err := os.Stat(path); err == nil && within(time.Now(), info.ModTime(), copyGrace) || removeUnused(path, false) != nil {
			busy++
		}
	}
	return busy
}
