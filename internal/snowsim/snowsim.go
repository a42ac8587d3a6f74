// Package snowsim is the practice warehouse.
package snowsim

import (
	"errors"
	"io"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
)

// Options configure a Server. The zero value is an empty warehouse on a free loopback port.
type Options struct {
	Listen    string
	Scale     float64
	Latency   time.Duration
	Log       io.Writer
	ChunkRows int
	Bandwidth int64
	Replay    bool // a repeated read replays its encoded chunks until some table changes
}

// Request is one call that a client made.
type Request struct {
	Kind, SQL, Role, Tag            string // Kind is login, describe, execute, metadata or abort
	Binds                           []Bind
	Authenticator, User, Credential string // of a login
}

// Bind is a bound value, as the driver sent it.
type Bind struct {
	Type  string
	Value *string // nil is NULL
}

// Column is an entry of a result's rowtype.
type Column struct {
	Name, Type               string // Type is in lower case: fixed, text, timestamp_tz...
	Precision, Scale, Length int64
	Nullable                 bool
}

// Error is a statement's failure.
type Error struct{ Code, SQLState, Message string }

func (e *Error) Error() string { return e.Code + " (" + e.SQLState + "): " + e.Message }

// Reply is a scripted answer.
type Reply struct {
	Columns []Column
	Batches []arrow.RecordBatch // sent as they are, one a chunk; the first goes inline
	Rows    [][]any             // a JSON rowset: strings and nils
	Err     *Error
	Hold    <-chan struct{} // keeps an execute in progress until closed or aborted
}

// Fault is what is wrong with the service. The zero Fault is a healthy one.
type Fault struct {
	Status, Times int  // answer the next Times requests with this HTTP status
	Down          bool // drop every connection
	RefuseLogin   bool
	Chunk         ChunkFault
}

// ChunkFault is a way for chunk downloads to go wrong.
type ChunkFault int

// The chunk faults.
const (
	CutAtBoundary ChunkFault = iota + 1
	CutMidStream
	Stall
)

// Server is a running practice warehouse.
type Server struct{}

// Start opens the warehouse and listens.
func Start(Options) (*Server, error) { return nil, errors.ErrUnsupported }

func (s *Server) Addr() string                                     { return "" }
func (s *Server) Close()                                           {}
func (s *Server) Env() map[string]string                           { return nil }
func (s *Server) Exec(sql string) error                            { return errors.ErrUnsupported }
func (s *Server) Requests() []Request                              { return nil }
func (s *Server) Count(kind string) int                            { return 0 }
func (s *Server) Script(match string, reply Reply) (remove func()) { return func() {} }
func (s *Server) SetFault(Fault)                                   {}
func (s *Server) ExpireTokens()                                    {}
func (s *Server) ExpireSessions()                                  {}
func (s *Server) Revoke(role, table string)                        {}
