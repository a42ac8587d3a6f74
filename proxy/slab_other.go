//go:build !linux

package proxy

func newSlab(size int) []byte { return make([]byte, 0, size) }
