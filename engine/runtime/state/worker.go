package state

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/base/jsondoc"
)

// Files through which the starter and the worker find each other.
const (
	// WorkerLock is held by the worker for as long as it lives.
	WorkerLock = "worker.lock"
	// LaunchLock is held by the one command that is starting or replacing the worker.
	LaunchLock = "launch.lock"
	// UseLock is shared by the commands that are using the worker, which then does not leave.
	UseLock = "use.lock"
	// WorkerLog takes the worker's output.
	WorkerLog  = "worker.log"
	workerFile = "worker.json"
)

// Worker is what a ready worker says of itself.
type Worker struct {
	PID       int       `json:"pid"`
	StartedAt time.Time `json:"started_at"`
	Version   string    `json:"version"`
	// Address is the embedded Temporal server's, and empty when the worker uses an outside one.
	Address string `json:"address,omitempty"`
	// Store is where the worker keeps jobs' data.
	Store string `json:"store"`
	// Managed says that a command launched the worker, and so may replace it.
	Managed bool `json:"managed"`
	// Program identifies the file that the worker was started from.
	Program string `json:"program"`
	// Environment holds a keyed hash of each of the worker's variables.
	Environment map[string]string `json:"environment"`
}

// Lock returns one of the folder's locks. The system frees it when its holder dies.
func (d Dir) Lock(name string) *flock.Flock {
	return flock.New(d.Path(name), flock.SetPermissions(0o600))
}

// WorkerAlive reports whether a worker lives, ready or not.
func (d Dir) WorkerAlive() bool {
	lock := d.Lock(WorkerLock)
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// Worker returns the root's worker, or nil when none is ready.
func (d Dir) Worker() *Worker {
	var w Worker
	if !d.WorkerAlive() || jsondoc.Decode(workerFile, []byte(d.Get(workerFile)), &w) != nil {
		return nil
	}
	return &w
}

// Announce says that the worker is ready.
func (d Dir) Announce(w Worker) error {
	data, err := jsondoc.Line(w)
	if err != nil {
		return err
	}
	return d.Set(workerFile, string(data))
}

// Withdraw says that no worker is ready.
func (d Dir) Withdraw() { _ = os.Remove(d.Path(workerFile)) }

// FileStamp changes when the file at path is replaced.
func FileStamp(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), "-", info.ModTime().UnixNano())
}

// Environment hashes this process's variables, so that a change shows without any value being kept.
func (d Dir) Environment() map[string]string {
	key, hashes := []byte(d.Get(checkout)), map[string]string{}
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		hash := hmac.New(sha256.New, key)
		hash.Write([]byte(entry))
		hashes[name] = hex.EncodeToString(hash.Sum(nil)[:8])
	}
	return hashes
}

// workerPrefixes start the variables that a worker reads for itself or through a library.
var workerPrefixes = []string{"KATER_STORE", "TEMPORAL_", "AWS_", "OTEL_", "KATER_KEY", "PG", "SNOWFLAKE_"}

// Stale reports whether the worker's program, or a variable that matters to it, differs from this process's.
func (d Dir) Stale(w *Worker, program string, variables []string) bool {
	if !w.Managed {
		return false
	}
	if w.Program != FileStamp(program) || w.Store != d.StoreLocation() {
		return true
	}
	ours := d.Environment()
	for _, hashes := range []map[string]string{ours, w.Environment} {
		for name := range hashes {
			matters := slices.Contains(variables, name) || slices.ContainsFunc(workerPrefixes, func(p string) bool { return strings.HasPrefix(name, p) })
			if matters && name != "KATER_STORE" && ours[name] != w.Environment[name] {
				return true
			}
		}
	}
	return false
}

// Program finds one of the two programs: beside this program, or else on the PATH.
func Program(name string) (string, error) {
	if self, err := os.Executable(); err == nil {
		if self, err = filepath.EvalSymlinks(self); err == nil {
			if program, err := exec.LookPath(filepath.Join(filepath.Dir(self), name)); err == nil {
				return program, nil
			}
		}
	}
	program, err := exec.LookPath(name)
	if err != nil {
		return "", diag.Errorf("missing_program", "%s is neither beside this program nor on the PATH. Install kater and kater-worker in one folder", name)
	}
	return program, nil
}
