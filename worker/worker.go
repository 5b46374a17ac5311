// Package worker wires one root's worker: Temporal, the workflows, the activities and the drivers.
package worker

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"

	"go.temporal.io/sdk/worker"

	"github.com/kater/kater/activities"
	"github.com/kater/kater/engine/content"
	"github.com/kater/kater/engine/state"
	"github.com/kater/kater/engine/version"
	"github.com/kater/kater/worker/embedded"
	"github.com/kater/kater/workflows"
	"github.com/kater/kater/workflows/jobs"
)

// Options says which root to serve, and how.
type Options struct {
	Root *content.Root
	// Managed says that a command launched the worker, which then leaves when it is idle.
	Managed bool
	Logger  *slog.Logger
}

// drain is how long a stopping worker lets its activities finish. The next worker resumes the rest.
const drain = 2 * time.Second

// Run serves a root until the context ends, or a managed worker has been idle for long enough.
func Run(ctx context.Context, options Options) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	about := state.Worker{PID: os.Getpid(), StartedAt: time.Now().UTC(), Version: version.Version, Managed: options.Managed, Program: state.FileStamp(program)}
	root := options.Root
	dir, err := state.Of(root)
	if err != nil {
		return err
	}
	checkout, err := dir.Prepare(root)
	if err != nil {
		return err
	}
	if err := claim(ctx, dir); err != nil {
		return err
	}
	defer dir.Withdraw()
	shared := &activities.Worker{Root: root, State: dir, Logger: options.Logger, Warehouses: &activities.Pool{Open: drivers{dir}.open}}
	if shared.Store, err = dir.Store(ctx); err != nil {
		return err
	}
	shared.Warehouses.Store = shared.Store
	if !jobs.Outside() {
		if about.Address, err = embedded.Start(dir); err != nil {
			return fmt.Errorf("starting the embedded Temporal server: %w", err)
		}
	}
	if shared.Temporal, err = jobs.Dial(ctx, dir, about.Address, options.Logger); err != nil {
		return err
	}
	w := serve(shared, jobs.Queue(checkout))
	if err := w.Start(); err != nil {
		return err
	}
	about.Store, about.Environment = dir.StoreLocation(), dir.Environment()
	if err := dir.Announce(about); err != nil {
		return err
	}
	options.Logger.Info("worker ready", "root", root.Dir, "version", version.Version, "pid", about.PID)
	go sweep(ctx, shared, options.Logger)
	reason := stay(ctx, shared, jobs.Queue(checkout), options.Managed)
	dir.Withdraw()
	options.Logger.Info("worker stopping", "reason", reason)
	stop(w)
	return nil
}

func serve(shared *activities.Worker, queue string) worker.Worker {
	w := worker.New(shared.Temporal, queue, worker.Options{
		WorkerStopTimeout:            drain,
		MaxHeartbeatThrottleInterval: activities.HeartbeatEvery,
		// After a crash, a workflow's next task waits this long for the worker that had it cached.
		StickyScheduleToStartTimeout: time.Second,
		// A busy laptop can keep a goroutine waiting for longer than the default second.
		DeadlockDetectionTimeout: 30 * time.Second,
	})
	workflows.Register(w)
	w.RegisterActivity(&activities.Statements{Worker: shared})
	w.RegisterActivity(&activities.Sync{Worker: shared})
	w.RegisterActivity(&activities.Build{Worker: shared})
	w.RegisterActivity(&activities.Show{Worker: shared})
	w.RegisterActivity(&activities.Probe{Worker: shared})
	w.RegisterActivity(&activities.Check{Worker: shared})
	w.RegisterActivity(&activities.Compare{Worker: shared})
	return w
}

// stop drains the worker, but does not wait long for an activity that ignores its cancel.
func stop(w worker.Worker) {
	stopped := make(chan struct{})
	go func() {
		w.Stop()
		close(stopped)
	}()
	select {
	case <-stopped:
	case <-time.After(3 * drain):
	}
}
