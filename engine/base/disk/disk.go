// Package disk reads files up to a size, and writes them so that a crash leaves either the old content or the new.
package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Replace writes a file whole, making its folders. Durable also makes it outlast a loss of power.
func Replace(path string, data []byte, mode fs.FileMode, durable bool) error {
	return place(path, data, mode, durable, os.Rename)
}

// Create is Replace for a file that must not exist yet. It fails with fs.ErrExist when it does.
func Create(path string, data []byte, mode fs.FileMode) error {
	return place(path, data, mode, false, func(from, to string) error {
		return errors.Join(os.Link(from, to), os.Remove(from))
	})
}

func place(path string, data []byte, mode fs.FileMode, durable bool, move func(from, to string) error) error {
	dir := filepath.Dir(path)
	// Whoever may read the file may enter its folders.
	if err := os.MkdirAll(dir, mode|mode&0o444>>2); err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, ".tmp-*")
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Chmod(mode)); err == nil && durable {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = move(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
		return err
	}
	if durable {
		return flushOne(dir)
	}
	return nil
}

// flushAllAbove is the number of files past which one flush of their file system is quicker than one for each.
const flushAllAbove = 64

// Flush makes files and folders of one file system outlast a loss of power. It skips any that are gone.
func Flush(paths []string) error {
	if len(paths) > flushAllAbove && flushAll != nil {
		return flushAll(paths[0])
	}
	for _, path := range paths {
		if err := flushOne(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func flushOne(path string) error {
	return withFile(path, (*os.File).Sync)
}

func withFile(path string, use func(*os.File) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(use(file), file.Close())
}

// flushAll flushes the file system that holds a path. It is nil where there is no such call.
var flushAll func(path string) error
