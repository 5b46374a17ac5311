package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kater/kater/engine/base/disk"
)

// Folder is a store in a folder that only its owner can read.
type Folder string

func (f Folder) with(key string, use func(path string) error) error {
	if err := checkKey(key); err != nil {
		return err
	}
	return use(filepath.Join(string(f), filepath.FromSlash(key)))
}

// Get implements Store.
func (f Folder) Get(_ context.Context, key string) (data []byte, err error) {
	err = f.with(key, func(path string) error {
		data, err = os.ReadFile(path)
		return err
	})
	return data, err
}

// Put implements Store.
func (f Folder) Put(_ context.Context, key string, data []byte) error {
	return f.with(key, func(path string) error { return disk.Replace(path, data, 0o600, true) })
}

// Create implements Store.
func (f Folder) Create(_ context.Context, key string, data []byte) error {
	return f.with(key, func(path string) error { return disk.Create(path, data, 0o600) })
}

// List implements Store.
func (f Folder) List(_ context.Context, folder string) ([]Object, error) {
	var objects []Object
	err := fs.WalkDir(os.DirFS(string(f)), folder, func(key string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			var info fs.FileInfo
			if info, err = entry.Info(); err == nil {
				objects = append(objects, Object{Key: key, Modified: info.ModTime(), Version: fmt.Sprint(info.ModTime().UnixNano(), "-", info.Size()), Size: info.Size()})
			}
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	slices.SortFunc(objects, func(a, b Object) int { return strings.Compare(a.Key, b.Key) })
	return objects, err
}

// Delete implements Store. Folders that it leaves empty go too, except the topmost.
func (f Folder) Delete(_ context.Context, key string) error {
	if err := f.with(key, os.Remove); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for dir := path.Dir(key); strings.Contains(dir, "/") && f.with(dir, os.Remove) == nil; {
		dir = path.Dir(dir)
	}
	return nil
}
