// Package state owns a content root's private folder under $KATER_HOME: Temporal's
// file, the store, the certificate, the worker's log, and what the user has chosen.
package state

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/kater/kater/engine/base/disk"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/runtime/store"
)

// Dir is the private folder of one root.
type Dir string

// Home returns the folder that holds every root's state.
func Home() (string, error) {
	if home := os.Getenv("KATER_HOME"); home != "" {
		return filepath.Abs(home)
	}
	base := os.Getenv("XDG_STATE_HOME")
	if base == "" {
		user, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("set KATER_HOME to a folder for kater's state: %w", err)
		}
		base = filepath.Join(user, ".local", "state")
	}
	return filepath.Join(base, "kater"), nil
}

// Of returns a root's folder, which need not exist yet.
func Of(root *content.Root) (Dir, error) {
	home, err := Home()
	name := filepath.Base(root.Dir)
	return Dir(filepath.Join(home, "roots", strings.ToValidUTF8(name[:min(len(name), 40)], "")+"-"+content.Hash(root.Dir)[:12])), err
}

// Path returns the place of a file in the folder.
func (d Dir) Path(name ...string) string { return filepath.Join(string(d), filepath.Join(name...)) }

// Get returns a small saved value, or "" when there is none.
func (d Dir) Get(name string) string {
	data, _ := os.ReadFile(d.Path(name))
	return string(data)
}

// Set saves a small value.
func (d Dir) Set(name, value string) error {
	return disk.Replace(d.Path(name), []byte(value), 0o600, false)
}

// Names of saved values.
const (
	// Scope is the connection chosen with kater scope set.
	Scope = "scope"
	// Schedules lists the jobs that this checkout has applied.
	Schedules = "schedules"
	rootPath  = "root"
	checkout  = "checkout"
)

// Prepare makes the folder and returns the checkout's id: random, so that a copy of a root is another checkout.
func (d Dir) Prepare(root *content.Root) (string, error) {
	if id := d.Get(checkout); id != "" {
		return id, nil
	}
	if err := d.Set(rootPath, root.Dir); err != nil {
		return "", err
	}
	err := disk.Create(d.Path(checkout), []byte(strings.ToLower(rand.Text()[:16])), 0o600)
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return d.Get(checkout), disk.Flush([]string{d.Path(checkout), string(d)})
}

// StoreLocation returns $KATER_STORE, or else a folder of the root's own.
func (d Dir) StoreLocation() string {
	location := cmp.Or(os.Getenv("KATER_STORE"), d.Path("store"))
	if absolute, err := filepath.Abs(location); err == nil && !strings.Contains(location, "://") {
		return absolute
	}
	return location
}

// Store opens the root's store.
func (d Dir) Store(ctx context.Context) (store.Store, error) {
	return store.Open(ctx, d.StoreLocation())
}

// JobMarker names the file that says that this root started a job.
func JobMarker(id string) string { return filepath.Join("jobs", filepath.Base(id)) }

// RootOfJob returns the root on this machine that started a job, or "".
func RootOfJob(id string) string {
	home, err := Home()
	if err != nil {
		return ""
	}
	roots, _ := os.ReadDir(filepath.Join(home, "roots"))
	for _, entry := range roots {
		if dir := Dir(filepath.Join(home, "roots", entry.Name())); dir.Get(JobMarker(id)) != "" {
			return dir.Get(rootPath)
		}
	}
	return ""
}

// Unset forgets a saved value.
func (d Dir) Unset(name string) error { return os.RemoveAll(d.Path(name)) }

// LastSync names the saved time and job of a connection's last sync step that succeeded.
func LastSync(connection string, step content.Kind) string {
	return filepath.Join("synced", connection, string(step))
}

// ConnectionLock names the saved id of the job that holds a connection.
func ConnectionLock(connection string) string { return filepath.Join("locks", connection) }

// LastRun names the saved time, job and outcome of a declared job's last run.
func LastRun(name string) string { return filepath.Join("runs", filepath.Base(name)) }
