package driver

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/kater/kater/engine/warehouse/duckdb"
)

// Create makes a new DuckDB file from a script. The file appears only when it is whole, and DuckDB 1.0 and later can open it.
func Create(ctx context.Context, path, script string) error {
	staging, err := os.MkdirTemp(filepath.Dir(path), ".kater-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	staged := filepath.Join(staging, filepath.Base(path))
	db, _, err := attach(ctx, Options{Destination: duckdb.Destination{Path: staged, Zone: time.UTC}, Scratch: staging}, "READ_WRITE, STORAGE_VERSION 'v1.0.0'")
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, script+";\nCHECKPOINT")
	if err = errors.Join(err, db.Close()); err != nil {
		return err
	}
	return os.Rename(staged, path)
}
