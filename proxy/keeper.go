package proxy

import "sync/atomic"

// slabBytes is the size of a large rendering's blocks.
const slabBytes = 16 << 20

// keeper collects a rendering while it is being sent. All connections together collect no more than one could.
type keeper struct {
	room     int64 // zero once it has given up
	building *atomic.Int64
	blocks   [][]byte
	slab     []byte // the last block, with its spare room
	bytes    int64
	reserved int64
}

func (k *keeper) add(block []byte, rows, total int64) {
	if k.room == 0 || len(block) == 0 {
		return
	}
	k.bytes += int64(len(block))
	expected := int64(float64(k.bytes) / float64(rows) * float64(total))
	inAll := k.building.Add(expected - k.reserved)
	if k.reserved = expected; inAll > k.room {
		k.giveUp()
		return
	}
	if len(block) > cap(k.slab)-len(k.slab) {
		k.slab = newSlab(len(block) + int(min(expected-k.bytes, slabBytes)))
		k.blocks = append(k.blocks, nil)
	}
	k.slab = append(k.slab, block...)
	k.blocks[len(k.blocks)-1] = k.slab
}

func (k *keeper) giveUp() {
	if k.reserved != 0 {
		k.building.Add(-k.reserved)
	}
	*k = keeper{}
}
