// Package engine runs local SQL in DuckDB.
package engine

import (
	"context"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/snowducks/snowducks/internal/param"
)

// Options configure an Engine.
type Options struct {
	Database    string
	Scratch     string
	MemoryLimit int64
	Protected   []string
	Views       map[string]*arrow.Schema
}

// Access says who connects.
type Access struct {
	Owner       bool
	User, Scope string
	Folders     []string
}

// Statement is one statement.
type Statement struct {
	SQL               string
	Params            []param.Value
	ReadOnly, NoFetch bool
}

// Result is a statement's outcome.
type Result struct {
	Rows      array.RecordReader
	Tag       string
	CutAt     int64
	Unfetched bool
}

// Engine holds the instances.
type Engine struct{}

// Conn is one client's connection.
type Conn struct{}

func New(Options) *Engine                             { return &Engine{} }
func (*Engine) Close()                                {}
func (*Engine) Connect(Access, Client) (*Conn, error) { return nil, errors.ErrUnsupported }
func (*Engine) ServeUI(ctx context.Context, client func() Client, port int, openBrowser bool) (string, error) {
	return "", errors.ErrUnsupported
}
func (*Conn) Describe(context.Context, Statement) (*arrow.Schema, []param.Type, error) {
	return nil, nil, errors.ErrUnsupported
}
func (*Conn) Run(context.Context, Statement) (*Result, error) { return nil, errors.ErrUnsupported }
func (*Conn) SetTimeZone(string) error                        { return errors.ErrUnsupported }
func (*Conn) Close()                                          {}
