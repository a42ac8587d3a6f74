// Package catalog records what is cached, as a DuckLake.
package catalog

import (
	"context"
	"errors"
	"iter"
	"time"
)

type Catalog struct{}
type Usage struct{ Rows, Bytes int64 }
type Query struct {
	At                                                                                      time.Time
	User, Team, Tag, Role, Scope, SQL, Hash, Outcome, Reason, QueryID, Error, WarehouseSize string
	Calls, Rows, Bytes                                                                      int64
	Elapsed, WarehouseTime, AvoidedTime                                                     time.Duration
}
type Deletion struct {
	At                      time.Time
	User, ValueHash, Column string
	Entries, LogRows        int64
}
type EventKind int

const (
	Changed EventKind = iota
	Reload
	Lost
)

type Event struct {
	Kind EventKind
	Hash string
}

var errTodo = errors.ErrUnsupported

func Open(ctx context.Context, location, dataPath string) (*Catalog, error)   { return nil, errTodo }
func (c *Catalog) Publish(ctx context.Context, e Entry) error                 { return errTodo }
func (c *Catalog) Drop(ctx context.Context, files ...string) error            { return errTodo }
func (c *Catalog) Entries(ctx context.Context) ([]Entry, error)               { return nil, errTodo }
func (c *Catalog) Entry(ctx context.Context, hash string) (*Entry, error)     { return nil, errTodo }
func (c *Catalog) Columns(ctx context.Context, file string) ([]Column, error) { return nil, errTodo }
func (c *Catalog) Touch(ctx context.Context, uses []Use) error                { return errTodo }
func (c *Catalog) Expire(ctx context.Context) error                           { return errTodo }
func (c *Catalog) Scheduled(ctx context.Context) ([]string, error)            { return nil, errTodo }
func (c *Catalog) Deleted(ctx context.Context, paths ...string) error         { return errTodo }
func (c *Catalog) Files(ctx context.Context) (map[string]bool, error)         { return nil, errTodo }
func (c *Catalog) Epoch(ctx context.Context) (int64, error)                   { return 0, errTodo }
func (c *Catalog) AdvanceEpoch(ctx context.Context) (int64, error)            { return 0, errTodo }
func (c *Catalog) Remember(ctx context.Context, key, value string) error      { return errTodo }
func (c *Catalog) Recall(ctx context.Context, key string) (string, bool, error) {
	return "", false, errTodo
}
func (c *Catalog) AddUsage(ctx context.Context, day, user string, rows, bytes int64) error {
	return errTodo
}
func (c *Catalog) Usage(ctx context.Context, day string) (map[string]Usage, error) {
	return nil, errTodo
}
func (c *Catalog) Log(ctx context.Context, queries []Query) error                       { return errTodo }
func (c *Catalog) Queries(ctx context.Context, since time.Time) iter.Seq2[Query, error] { return nil }
func (c *Catalog) Trim(ctx context.Context, before time.Time) error                     { return errTodo }
func (c *Catalog) Forget(ctx context.Context, holds func(text string) bool, dryRun bool) (int64, error) {
	return 0, errTodo
}
func (c *Catalog) RecordDeletion(ctx context.Context, d Deletion) error { return errTodo }
func (c *Catalog) Deletions(ctx context.Context) ([]Deletion, error)    { return nil, errTodo }
func (c *Catalog) Shared() bool                                         { return false }
func (c *Catalog) Lock(ctx context.Context, hash string) (unlock func(), err error) {
	return nil, errTodo
}
func (c *Catalog) Watch(ctx context.Context, on func(Event)) {}
func (c *Catalog) AttachSQL() string                         { return "" }
func (c *Catalog) Check(ctx context.Context) error           { return errTodo }
func (c *Catalog) Close() error                              { return nil }
