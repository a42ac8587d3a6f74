package cache

import (
	"io"
	"os"

	"github.com/snowducks/snowducks/cache/resultfile"
	"github.com/snowducks/snowducks/limits"
)

// isIntact reports whether all that a reader of that many rows meets is as it was published.
// It sums those bytes at their first use in this process, and again whenever the file has been touched.
func isIntact(e *entry, file *os.File, rows int64) bool {
	info, err := file.Stat()
	if err != nil || info.Size() != e.File.Size {
		return false
	}
	untouched := func(was *os.FileInfo) bool {
		return was != nil && os.SameFile(*was, info) && (*was).ModTime().Equal(info.ModTime())
	}
	var bytes io.Reader = io.NewSectionReader(file, 0, e.File.Size)
	want, verified := e.File.Checksum, &e.verified
	if head := e.File.Head; head.Rows > 0 && !limits.Exceeds(rows, head.Rows) {
		bytes, want, verified = resultfile.HeadOf(file, head.Size, e.File.FooterSize, e.File.Size), head.Checksum, &e.verifiedHead
	}
	if untouched(e.verified.Load()) || untouched(verified.Load()) {
		return true
	}
	if sum, err := resultfile.Checksum(bytes); err != nil || sum != want {
		return false
	}
	verified.Store(&info)
	return true
}
