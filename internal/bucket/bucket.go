// Package bucket keeps files under one prefix of an S3-compatible store.
//
// Keys are relative to the prefix. A download that fails leaves no file, a delete leaves no version behind,
// retries are few, a stalled transfer ends by itself, and no error holds a credential.
package bucket

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/snowducks/snowducks/internal/sqlerr"
)

// Bucket is safe for concurrent use.
type Bucket struct {
	client *minio.Client
	name   string
	prefix string // empty, or ending in a slash
}

// Object is a stored file.
type Object struct {
	Key      string
	Modified time.Time
}

// Upload stores the local file under the key.
func (b *Bucket) Upload(ctx context.Context, key, localPath string) error {
	_, err := b.client.FPutObject(ctx, b.name, b.prefix+key, localPath, minio.PutObjectOptions{ContentType: "application/octet-stream"})
	return b.explain(ctx, "upload", key, err)
}

// Download copies the key to localPath, making its folder if need be. It writes in place, so that the
// caller's lock on that file holds, and a crash leaves the bytes under no other name.
// The error wraps fs.ErrNotExist if the bucket is there and the key is not.
func (b *Bucket) Download(ctx context.Context, key, localPath string) error {
	body, _, _, err := minio.Core{Client: b.client}.GetObject(ctx, b.name, b.prefix+key, minio.GetObjectOptions{})
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		return fmt.Errorf("download %s: %w", b.url(key), fs.ErrNotExist)
	}
	if err == nil {
		defer body.Close()
		err = save(body, localPath)
	}
	return b.explain(ctx, "download", key, err)
}

func save(body io.Reader, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, body)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}

// Delete removes the key with all its versions. A key that is absent is no error.
func (b *Bucket) Delete(ctx context.Context, key string) error {
	return b.explain(ctx, "delete", key, b.remove(ctx, b.prefix+key))
}

func (b *Bucket) remove(ctx context.Context, name string) error {
	if err := b.client.RemoveObject(ctx, b.name, name, minio.RemoveObjectOptions{}); err != nil {
		return err
	}
	// In a versioned bucket that only hid the object behind a marker.
	for version := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: name, Recursive: true, WithVersions: true}) {
		err := version.Err
		if version.Key == name {
			err = b.client.RemoveObject(ctx, b.name, name, minio.RemoveObjectOptions{VersionID: version.VersionID})
		}
		if err != nil && minio.ToErrorResponse(err).Code != minio.NotImplemented {
			return err
		}
	}
	return ctx.Err()
}

// List returns the objects whose keys start with prefix, at any depth.
func (b *Bucket) List(ctx context.Context, prefix string) ([]Object, error) {
	var objects []Object
	for info := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: b.prefix + prefix, Recursive: true}) {
		if info.Err != nil {
			return nil, b.explain(ctx, "list", prefix, info.Err)
		}
		if !strings.HasSuffix(info.Key, "/") { // some stores list their folders
			objects = append(objects, Object{strings.TrimPrefix(info.Key, b.prefix), info.LastModified})
		}
	}
	return objects, ctx.Err()
}

func (b *Bucket) url(key string) string { return "s3://" + b.name + "/" + b.prefix + key }

func (b *Bucket) explain(ctx context.Context, action, key string, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	code, hint := sqlerr.IO, "Check that the store is reachable, and AWS_ENDPOINT_URL_S3 and AWS_REGION; then try again."
	_, local := errors.AsType[*fs.PathError](err)
	switch refusal := minio.ToErrorResponse(err); {
	case errors.Is(err, syscall.ENOSPC):
		code, hint = sqlerr.DiskFull, "Free some space on the disk of --home, or lower --max-disk."
	case local:
		hint = "Check that --home is writable."
	case refusal.Code == minio.NoSuchBucket:
		hint = "Create the bucket, or correct --data-path."
	case refusal.StatusCode == http.StatusForbidden:
		hint = "Check the AWS credentials, and that they may get, put, list and delete objects and their versions."
	}
	return sqlerr.New(code, "cannot %s %s: %v", action, b.url(key), err).WithHint("%s", hint)
}
