// Package textfile reads the files that people write by hand.
package textfile

import (
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns a file's text. It is UTF-8, or in the encoding that its byte order mark names.
func Read(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return ReadAll(file)
}

// ReadAll is Read for a stream.
func ReadAll(from io.Reader) (string, error) {
	text, err := io.ReadAll(transform.NewReader(from, unicode.BOMOverride(transform.Nop)))
	return string(text), err
}
