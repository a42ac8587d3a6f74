package catalog

import (
	"errors"
	"time"
)

// ErrStale means that the warehouse was written to while a result was being fetched.
var ErrStale = errors.New("the result was fetched before the latest write to the warehouse")

// Entry is one cached result.
type Entry struct {
	Hash          string // 64 hex digits; the identity
	Scope         string // the folder of the role's files
	Role          string
	SQL           string
	Params        string // JSON
	Context       string
	Complete      bool // a table in results, or else in samples
	Rows          int64
	Columns       []Column
	File          File
	FetchedAt     time.Time
	ValidUntil    time.Time // may be zero
	LastUsed      time.Time
	Hits          int64
	Epoch         int64
	Volatile      bool
	Tables        string // opaque JSON
	QueryID       string
	WarehouseTime time.Duration
}

// Column describes the Parquet field whose id is its position plus one.
type Column struct {
	Name       string // as on the wire; may repeat
	StoredName string // unique, ignoring case
	Type       string // DuckLake's name, such as int64 or decimal(12,2)
	Mark       string
}

// File is an entry's Parquet file.
type File struct {
	Path       string // relative to the data path: results/<Scope>/<unique>.parquet, or samples/...
	Size       int64
	FooterSize int64
	Checksum   uint64
}

// Use records hits on the entry that has the given file.
type Use struct {
	File     string
	LastUsed time.Time
	Hits     int64 // to add
}
