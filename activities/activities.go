// Package activities holds the steps of each job. A step loads its input from the store,
// calls the engine, and stores its output. Each may run more than once.
package activities

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/datasync"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/runtime/access"
	"github.com/kater/kater/engine/runtime/joblog"
	"github.com/kater/kater/engine/runtime/state"
	"github.com/kater/kater/engine/runtime/store"
	"github.com/kater/kater/workflows/jobs"
)

// Worker is what every activity works with.
type Worker struct {
	Root       *content.Root
	State      state.Dir
	Store      store.Store
	Temporal   client.Client
	Warehouses *Pool
	Logger     *slog.Logger
	// Queue is the checkout's own, and Key signs the requests that it takes.
	Queue string
	Key   access.Key
	// AccessFile is the admin's file, when the worker is one of a fleet.
	AccessFile string

	files datasync.Cache
}

// HeartbeatEvery is how often a running activity says so, and so how soon it hears of a cancel.
const HeartbeatEvery = 500 * time.Millisecond

// passingAttempts is how often a fault that may pass is tried, which takes about 11 seconds.
// The workflows allow more attempts than this, for those that a crash cuts short.
const passingAttempts = 7

// job is one attempt of one activity.
type job struct {
	*Worker
	jobs.Request
	id, folder string
	log        *joblog.Writer
}

// attempt runs an activity's work. It heartbeats, writes the job's log, and tells Temporal whether a failure is worth a retry.
func attempt[T any](ctx context.Context, w *Worker, request jobs.Request, work func(*job) (T, error)) (T, error) {
	info := activity.GetInfo(ctx)
	run := info.WorkflowExecution
	j := &job{Worker: w, Request: request, id: jobs.ID(run.ID), folder: jobs.Folder(run.ID, run.RunID)}
	j.log = joblog.NewWriter(w.Store, j.folder)
	defer every(HeartbeatEvery, func() { activity.RecordHeartbeat(ctx) })()
	stopFlushing := every(joblog.Pace, func() { _ = j.log.Flush(ctx) })
	began := time.Now()
	var result T
	err := j.admit(info)
	if err == nil {
		result, err = work(j)
	}
	stopFlushing()
	w.Logger.Info("activity ended", "job", j.id, "activity", info.ActivityType.Name, "attempt", info.Attempt, "ms", time.Since(began).Milliseconds(), "failed", err != nil)
	if err != nil && ctx.Err() != nil {
		err = ctx.Err()
	} else if err != nil {
		fault := diag.Classify(err)
		retry := fault.Passing && info.Attempt < passingAttempts
		if retry && info.Attempt == 1 {
			j.log.Say("Trying again for a few seconds: %s", fault.Message)
		}
		err = temporal.NewApplicationErrorWithOptions(clip(fault.Message), fault.Code, temporal.ApplicationErrorOptions{NonRetryable: !retry})
	}
	// The log only tells of the work, so a failure to write it does not undo the work.
	lastWords, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	_ = j.log.Flush(lastWords)
	return result, err
}

// do is attempt for work with no result.
func do(ctx context.Context, w *Worker, request jobs.Request, work func(*job) error) error {
	_, err := attempt(ctx, w, request, func(j *job) (struct{}, error) { return struct{}{}, work(j) })
	return err
}

// clip keeps a message within what Temporal stores of a failure.
func clip(message string) string {
	const most = 3000
	if len(message) > most {
		return message[:most] + "…"
	}
	return message
}

// every calls tick at an interval until the function that it returns is called.
func every(interval time.Duration, tick func()) (stop func()) {
	ticker, done := time.NewTicker(interval), make(chan struct{})
	go func() {
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				tick()
			case <-done:
				return
			}
		}
	}()
	return func() { close(done) }
}

// planOf loads the job's plan.
func planOf[T any](ctx context.Context, j *job) (plan T, err error) {
	data, err := j.fetch(ctx, jobs.PlanKey(j.Plan))
	if err == nil {
		err = j.vouch(data)
	}
	if err != nil {
		return plan, err
	}
	return store.Decode[T](j.Plan, data)
}

// fetch reads something that another process has put in the store for this one.
func (j *job) fetch(ctx context.Context, key string) ([]byte, error) {
	data, err := j.Store.Get(ctx, key)
	if errors.Is(err, fs.ErrNotExist) {
		err = diag.Errorf(jobs.CodeStoreNotShared, "the worker cannot find the job's data in its store, %s. Workers on other machines need the same KATER_STORE as the command: s3://bucket/prefix", j.State.StoreLocation())
	}
	return data, err
}

// local is a store that only this checkout's worker can write. What will become files is kept there, never in a shared store.
func (j *job) local() store.Store { return store.Folder(j.State.Path("local")) }

// work returns the key of something that only the running job needs.
func (j *job) work(name string) string { return j.folder + jobs.Work + "/" + name }

// tidy deletes what only the running job needed.
func (j *job) tidy(ctx context.Context) error {
	all := func(store.Object) bool { return true }
	return errors.Join(store.Sweep(ctx, j.Store, j.folder+jobs.Work, all), store.Sweep(ctx, j.local(), j.folder+jobs.Work, all))
}

// connection reads the settings of a job's only connection from the worker's own root.
func (j *job) connection() (*content.Connection, error) {
	if len(j.Connections) != 1 {
		return nil, errors.New("this job works on exactly one connection")
	}
	return j.connectionAt(0)
}

// connectionAt refuses a connection that no longer leads to the warehouse that the job was started on.
func (j *job) connectionAt(i int) (*content.Connection, error) {
	conn, err := j.Root.Connection(j.Connections[i])
	pinned := i < len(j.Identities) && j.Identities[i] != ""
	if err != nil || !pinned {
		return conn, err
	}
	identity, err := conn.Identity()
	if err != nil {
		return nil, err
	}
	if was := j.Identities[i]; was != content.Hash(identity.Text) && was != content.Hash(identity.Version1) {
		return nil, diag.Errorf("connection_changed", "the connection %s now leads to another warehouse or role than when this job started. Run the command again", conn.Name)
	}
	return conn, nil
}
