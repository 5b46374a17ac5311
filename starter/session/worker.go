package session

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/base/jsondoc"
	"github.com/kater/kater/engine/runtime/state"
	"github.com/kater/kater/workflows/jobs"
)

const (
	// glance is how often the starter looks at a lock or a file that it is waiting on.
	glance = 4 * time.Millisecond
	// startPatience is how long a worker may take to start on a slow or busy machine.
	startPatience = 90 * time.Second
	// stopPatience is how long a worker may take to drain before it is killed.
	stopPatience = 15 * time.Second
	// longestLog is the size past which the worker's log is set aside at the next launch.
	longestLog = 8 << 20
)

// WorkerProgram finds kater-worker.
func WorkerProgram() (string, error) { return state.Program("kater-worker") }

func touch(path string) { _ = os.Chtimes(path, time.Now(), time.Now()) }

// Temporal returns a client of a server that a live worker serves, and launches that worker if need be.
func (s *Session) Temporal(ctx context.Context) (client.Client, error) { return s.connect(ctx, nil) }

// connect is Temporal. With stale set, it first replaces a worker that stale picks.
func (s *Session) connect(ctx context.Context, stale func(*state.Worker) bool) (client.Client, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.enter(ctx); err != nil {
		return nil, err
	}
	for tries := 1; ; tries++ {
		w, err := s.ensureWorker(ctx, stale)
		if err != nil {
			return nil, err
		}
		if s.worker != nil && s.worker.PID == w.PID && s.worker.StartedAt.Equal(w.StartedAt) {
			return s.temporal, nil
		}
		fresh, err := jobs.Dial(ctx, s.State, w.Address, slog.New(slog.DiscardHandler))
		if err == nil {
			if s.temporal != nil {
				s.temporal.Close()
			}
			s.worker, s.temporal = w, fresh
			return fresh, nil
		}
		// The worker may have died between its answer and this call.
		if w.Address == "" || tries == 5 || sleep(ctx, 100*time.Millisecond) != nil {
			return nil, err
		}
	}
}

// enter says that a command is using the worker, which then does not leave.
func (s *Session) enter(ctx context.Context) (err error) {
	if s.use != nil {
		return nil
	}
	if s.checkout, err = s.State.Prepare(s.Root); err != nil {
		return fmt.Errorf("making kater's state folder: %w", err)
	}
	use := s.State.Lock(state.UseLock)
	if _, err := use.TryRLockContext(ctx, glance); err != nil {
		return err
	}
	s.use = use
	touch(use.Path())
	return nil
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

func (s *Session) ensureWorker(ctx context.Context, stale func(*state.Worker) bool) (*state.Worker, error) {
	// A worker on the other kind of Temporal server has none of this command's jobs.
	unfit := func(w *state.Worker) bool {
		return w.Managed && (jobs.Outside() != (w.Address == "") || stale != nil && stale(w))
	}
	if w := s.State.Worker(); w != nil && !unfit(w) {
		return w, nil
	}
	launch := s.State.Lock(state.LaunchLock)
	defer launch.Close()
	if _, err := launch.TryLockContext(ctx, 4*glance); err != nil {
		return nil, err
	}
	var exited <-chan struct{}
	for deadline := time.Now().Add(startPatience); time.Now().Before(deadline); {
		var err error
		switch w := s.State.Worker(); {
		case w != nil && (exited != nil || !unfit(w)):
			return w, nil
		case w != nil:
			err = s.stop(ctx, w)
		case exited == nil && !s.State.WorkerAlive():
			exited, err = s.launch()
		}
		if err != nil {
			return nil, err
		}
		select {
		case <-exited:
			if exited = nil; !s.State.WorkerAlive() {
				if fault := s.lastWords(); fault != nil {
					return nil, fault
				}
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(glance):
		}
	}
	return nil, diag.Errorf("worker_failed", "the worker did not start within %s. See kater worker logs", startPatience)
}

// launch starts a worker in a session of its own, so that neither Ctrl-C nor a closed terminal reaches it.
func (s *Session) launch() (<-chan struct{}, error) {
	program, err := WorkerProgram()
	if err != nil {
		return nil, err
	}
	path := s.State.Path(state.WorkerLog)
	if info, err := os.Stat(path); err == nil && info.Size() > longestLog {
		_ = os.Rename(path, path+".1")
	}
	log, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	if _, err := log.WriteString(launchLine); err != nil {
		return nil, err
	}
	s.State.Withdraw()
	command := exec.Command(program, "--managed", "--kater-root", s.Root.Dir)
	command.Dir, command.Stdout, command.Stderr = s.Root.Dir, log, log
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// The worker runs in another folder, where a relative path would mean another place.
	command.Env = append(os.Environ(), "KATER_HOME="+filepath.Dir(filepath.Dir(string(s.State))), "KATER_STORE="+s.State.StoreLocation())
	if err := command.Start(); err != nil {
		return nil, fmt.Errorf("starting %s: %w", program, err)
	}
	exited := make(chan struct{})
	go func() {
		_ = command.Wait()
		close(exited)
	}()
	return exited, nil
}

const launchLine = `{"msg":"launching the worker"}` + "\n"

// lastWords returns why the worker that was just launched has exited. It is nil when another try may work: the worker was killed, or lost a race for a port.
func (s *Session) lastWords() error {
	log, _ := os.ReadFile(s.State.Path(state.WorkerLog))
	log = bytes.TrimSpace(log[bytes.LastIndex(log, []byte(launchLine))+1:])
	_, said, spoke := bytes.Cut(log, []byte("\n"))
	if !spoke || bytes.Contains(said, []byte(`"worker ready"`)) || bytes.Contains(said, []byte("address already in use")) {
		return nil
	}
	var fault diag.Error
	if jsondoc.Decode("", said[bytes.LastIndexByte(said, '\n')+1:], &fault) == nil && fault.Code != "" {
		return diag.Errorf(fault.Code, "the worker could not start: %s", fault.Message)
	}
	return diag.Errorf("worker_failed", "the worker could not start: %.300s. See kater worker logs", said)
}

// StopWorker drains the root's worker, and reports whether there was one. Its jobs go on with the next worker.
func (s *Session) StopWorker(ctx context.Context) (bool, error) {
	for s.State.WorkerAlive() {
		if w := s.State.Worker(); w != nil {
			return true, s.stop(ctx, w)
		}
		if err := sleep(ctx, glance); err != nil {
			return false, err
		}
	}
	return false, nil
}

func (s *Session) stop(ctx context.Context, w *state.Worker) error {
	if err := syscall.Kill(w.PID, syscall.SIGTERM); err != nil && !errors.Is(err, syscall.ESRCH) {
		return fmt.Errorf("stopping the worker: %w", err)
	}
	for began := time.Now(); s.State.WorkerAlive() && syscall.Kill(w.PID, 0) == nil; {
		if next := s.State.Worker(); next != nil && next.PID != w.PID {
			break
		}
		if time.Since(began) > stopPatience && w.Managed {
			_ = syscall.Kill(w.PID, syscall.SIGKILL)
		}
		if err := sleep(ctx, glance); err != nil {
			return err
		}
	}
	return nil
}

// lost reports whether the worker that the client talks to has gone.
func (s *Session) lost() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	w := s.State.Worker()
	return w == nil || s.worker == nil || w.PID != s.worker.PID
}

// watching returns a context that ends when the worker does. A call to a dead server would otherwise be retried for a minute.
func (s *Session) watching(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		for sleep(ctx, 200*time.Millisecond) == nil {
			if s.lost() {
				cancel()
			}
		}
	}()
	return ctx, cancel
}

// call runs a call to Temporal, and runs it again on a new worker if the worker dies meanwhile.
func call[T any](ctx context.Context, s *Session, do func(context.Context, client.Client) (T, error)) (result T, err error) {
	for {
		temporal, err := s.Temporal(ctx)
		if err != nil {
			return result, err
		}
		watched, cancel := s.watching(ctx)
		result, err = do(watched, temporal)
		interrupted := watched.Err() != nil
		if cancel(); ctx.Err() != nil {
			return result, ctx.Err()
		}
		if err == nil || !interrupted && !s.lost() {
			return result, err
		}
	}
}
