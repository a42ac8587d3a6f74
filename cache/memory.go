package cache

import (
	"container/list"

	"github.com/apache/arrow-go/v18/arrow"
)

// Rendered is a result in the form that its caller sends. The cache never looks inside, and nobody may change it.
type Rendered struct {
	Head   []byte
	Blocks [][]byte
}

// Renderer makes a rendering while the rows are being fetched, so that a miss need not read back its own file.
type Renderer interface {
	Add(batch arrow.RecordBatch)
	// Finish returns the rendering, or nil if it gave up or has not had every row.
	Finish() *Rendered
}

// NewRenderer begins a rendering of that many rows, which may take up to room bytes.
type NewRenderer func(schema *arrow.Schema, rows, room int64) Renderer

type renderingKey struct {
	name string
	rows int64
}

type rendering struct {
	*Rendered
	entry *entry
	key   renderingKey
	size  int64
}

// renderingOverhead is about what a rendering costs beyond its bytes.
const renderingOverhead = 512

// memory holds renderings up to a capacity, and lets the least recently used go first. Cache.mu guards it.
type memory struct {
	capacity, size int64
	byUse          list.List // of *rendering
}

func (m *memory) get(e *entry, key renderingKey) *Rendered {
	element := e.renderings[key]
	if element == nil {
		return nil
	}
	m.byUse.MoveToFront(element)
	return element.Value.(*rendering).Rendered
}

func (m *memory) put(e *entry, key renderingKey, rendered *Rendered) {
	if e.renderings[key] != nil {
		return
	}
	r := &rendering{Rendered: rendered, entry: e, key: key, size: renderingOverhead + int64(len(key.name)+cap(rendered.Head))}
	for _, block := range rendered.Blocks {
		r.size += int64(cap(block))
	}
	if e.renderings == nil {
		e.renderings = map[renderingKey]*list.Element{}
	}
	e.renderings[key] = m.byUse.PushFront(r)
	for m.size += r.size; m.size > m.capacity; {
		m.remove(m.byUse.Back())
	}
}

func (m *memory) remove(element *list.Element) {
	r := m.byUse.Remove(element).(*rendering)
	delete(r.entry.renderings, r.key)
	m.size -= r.size
}
