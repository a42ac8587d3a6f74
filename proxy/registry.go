package proxy

import "github.com/snowducks/snowducks/internal/sqlerr"

// held is something that a client keeps on the server by name.
type held interface {
	size() int
	close()
}

// registry holds a connection's prepared statements, portals or cursors, up to a limit.
type registry[T held] struct {
	kind           string
	limit          int
	missing, taken string // SQLSTATEs

	byName map[string]T
	bytes  int
}

// admit fails unless the name is free and there is room. The unnamed one is always replaced.
func (r *registry[T]) admit(name string, size int) error {
	if name == "" {
		r.remove("")
	} else if _, found := r.byName[name]; found {
		return sqlerr.New(r.taken, "%s %q already exists", r.kind, name)
	}
	if len(r.byName) >= r.limit && name != "" || r.bytes+len(name)+size > maxRetainedBytes {
		return sqlerr.New(sqlerr.LimitExceeded, "a connection may hold %d %ss, of 32 MiB in all", r.limit, r.kind).
			WithHint("Close those that are no longer needed.")
	}
	return nil
}

func (r *registry[T]) add(name string, item T) error {
	if err := r.admit(name, item.size()); err != nil {
		return err
	}
	if r.byName == nil {
		r.byName = map[string]T{}
	}
	r.byName[name], r.bytes = item, r.bytes+len(name)+item.size()
	return nil
}

// find returns nil for an unknown name.
func (r *registry[T]) find(name string) T { return r.byName[name] }

func (r *registry[T]) get(name string) (T, error) {
	item, found := r.byName[name]
	if !found {
		return item, sqlerr.New(r.missing, "%s %q does not exist", r.kind, name)
	}
	return item, nil
}

func (r *registry[T]) remove(name string) {
	if item, found := r.byName[name]; found {
		item.close()
		delete(r.byName, name)
		r.bytes -= len(name) + item.size()
	}
}

func (r *registry[T]) removeIf(match func(T) bool) {
	if len(r.byName) == 0 {
		return
	}
	for name, item := range r.byName {
		if match(item) {
			r.remove(name)
		}
	}
}

func (r *registry[T]) clear() { r.removeIf(func(T) bool { return true }) }
