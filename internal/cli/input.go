package cli

import (
	"errors"
	"fmt"
	"os"
)

// openInput returns a file to upload, or standard input for "-", and its size, which is -1 for a stream.
func openInput(path string) (*os.File, int64, error) {
	if path == "-" {
		return os.Stdin, -1, nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, 0, fmt.Errorf("cannot read %s: %w", path, errors.Unwrap(err))
	}
	size := info.Size()
	if info.IsDir() {
		return nil, 0, fmt.Errorf("%s is a folder, not a file", path)
	} else if !info.Mode().IsRegular() {
		size = -1
	}
	file, err := os.Open(path)
	return file, size, err
}
