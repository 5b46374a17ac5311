// Package state owns a content root's private folder under $KATER_HOME: Temporal's
// file, the store, the certificate, the worker's log, and what the user has chosen.
package state

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/kater/kater/engine/base/disk"
	"github.com/kater/kater/engine/base/environ"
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
	// Version1Schedules lists the jobs that version 1 applied, and that have no saved variables yet.
	Version1Schedules = "schedules"
	// CompileCache holds what the last build compiled.
	CompileCache = "compile-cache"
	rootPath     = "root"
	checkout     = "checkout"
	format       = "format"
)

// Prepare makes the folder and returns the checkout's id: random, so that a copy of a root is another checkout.
func (d Dir) Prepare(root *content.Root) (string, error) {
	if id := d.Get(checkout); id != "" {
		return id, nil
	}
	if err := errors.Join(d.Set(rootPath, root.Dir), d.MarkCurrent()); err != nil {
		return "", err
	}
	err := disk.Create(d.Path(checkout), []byte(strings.ToLower(rand.Text()[:16])), 0o600)
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return d.Get(checkout), disk.Flush([]string{d.Path(checkout), string(d)})
}

// FromVersion1 reports whether the folder was last used by version 1, whose jobs brought no variables along.
func (d Dir) FromVersion1() bool { return d.Get(checkout) != "" && d.Get(format) == "" }

// MarkCurrent notes that the folder is in the present format.
func (d Dir) MarkCurrent() error { return d.Set(format, "2") }

// StoreLocation returns $KATER_STORE, or else a folder of the root's own.
func (d Dir) StoreLocation(env environ.Env) string {
	location := cmp.Or(env.Get("KATER_STORE"), d.Path("store"))
	if absolute, err := filepath.Abs(location); err == nil && !strings.Contains(location, "://") {
		return absolute
	}
	return location
}

// JobMarker names the file that says that this root started a job.
func JobMarker(id string) string { return filepath.Join("jobs", filepath.Base(id)) }

// All lists the folder of every root that has been used on this machine.
func All() []Dir {
	home, err := Home()
	if err != nil {
		return nil
	}
	var all []Dir
	entries, _ := os.ReadDir(filepath.Join(home, "roots")) // there may be none yet
	for _, entry := range entries {
		all = append(all, Dir(filepath.Join(home, "roots", entry.Name())))
	}
	return all
}

// Root returns the place of the root that the folder belongs to.
func (d Dir) Root() string { return d.Get(rootPath) }

// RootOfJob returns the root on this machine that started a job, or "".
func RootOfJob(id string) string {
	for _, dir := range All() {
		if dir.Get(JobMarker(id)) != "" {
			return dir.Root()
		}
	}
	return ""
}

// Uncollected names the file that says that a command left before a job's answer came.
func Uncollected(id string) string { return JobMarker(id) + "-uncollected" }

// Private returns the folder itself as a store, for values that must never reach a shared one.
func (d Dir) Private() store.Store { return store.Folder(d) }

// Local returns the store of what only this checkout's running jobs need, such as the files that a sync is about to save.
func (d Dir) Local() store.Store { return store.Folder(d.Path("local")) }

// Unset forgets a saved value.
func (d Dir) Unset(name string) error { return os.RemoveAll(d.Path(name)) }

// LastSync names the saved time and job of a connection's last sync step that succeeded.
func LastSync(connection string, step content.Kind) string {
	return filepath.Join("synced", connection, string(step))
}

// ConnectionLock names the saved id of the job that holds a connection.
func ConnectionLock(connection string) string { return filepath.Join("locks", connection) }
