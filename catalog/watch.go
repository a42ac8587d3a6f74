package catalog

import (
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// EventKind says what a watcher must do.
type EventKind int

// The kinds of Event.
const (
	Changed   EventKind = iota // the entry with Hash was published or dropped
	Reload                     // anything may have changed, the epoch included; from now on changes are heard
	Lost                       // changes may go unheard until the next Reload
	Forgotten                  // a value was forgotten, so dropped files must go even if they have readers
)

// Event is news of what another process did.
type Event struct {
	Kind EventKind
	Hash string
}

const (
	channel        = "snowducks"
	forgottenNote  = "forgotten" // in place of the hashes
	hashesPerNote  = 100         // a notification holds 8,000 bytes
	quietInterval  = 500 * time.Millisecond
	pingTimeout    = 1500 * time.Millisecond
	reconnectPause = 250 * time.Millisecond
)

// notify tells other processes, when t commits, which hashes changed. None stands for all.
func (c *Catalog) notify(t *tx, hashes ...string) {
	if !c.Shared() {
		return
	}
	if len(hashes) > hashesPerNote {
		hashes = nil
	}
	t.exec("SELECT pg_notify($1, $2)", channel, c.postgres.origin+" "+strings.Join(hashes, " "))
}

// Watch calls on with the changes of other processes, one at a time, and returns when ctx ends.
// It reconnects by itself. With SQLite there is nothing to hear, and it returns at once.
func (c *Catalog) Watch(ctx context.Context, on func(Event)) {
	if !c.Shared() {
		return
	}
	for first := true; ctx.Err() == nil; first = false {
		conn, err := pgx.ConnectConfig(ctx, c.postgres.config)
		listened := err == nil && c.postgres.listen(ctx, conn, on)
		if ctx.Err() == nil && (listened || first) {
			on(Event{Kind: Lost})
		}
		if err == nil {
			hangUp(conn)
		}
		pause(ctx, reconnectPause)
	}
}

// listen delivers events until the connection is in doubt, and reports whether it got as far as Reload.
func (p *postgres) listen(ctx context.Context, conn *pgx.Conn, on func(Event)) bool {
	answers := func(statement string) bool {
		ctx, cancel := context.WithTimeout(ctx, pingTimeout)
		defer cancel()
		return conn.PgConn().Exec(ctx, statement).Close() == nil
	}
	if !answers("LISTEN " + channel) {
		return false
	}
	on(Event{Kind: Reload})
	for ctx.Err() == nil {
		quiet, cancel := context.WithTimeout(ctx, quietInterval)
		note, err := conn.WaitForNotification(quiet)
		cancel()
		if note != nil {
			p.deliver(note.Payload, on)
		} else if !pgconn.Timeout(err) || !answers("-- ping") {
			break
		}
	}
	return true
}

func (p *postgres) deliver(payload string, on func(Event)) {
	origin, hashes, _ := strings.Cut(payload, " ")
	if origin == p.origin {
		return
	}
	switch hashes {
	case "":
		on(Event{Kind: Reload})
	case forgottenNote:
		on(Event{Kind: Reload})
		on(Event{Kind: Forgotten})
	default:
		for hash := range strings.FieldsSeq(hashes) {
			on(Event{Kind: Changed, Hash: hash})
		}
	}
}
