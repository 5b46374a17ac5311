package session

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/datasync"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/model/journal"
	"github.com/kater/kater/engine/runtime/state"
	"github.com/kater/kater/workflows/jobs"
)

// Sync prepares a sync of the session's connection.
func (s *Session) Sync(o datasync.Options) (*Submission, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	conn, err := s.Connection()
	if err != nil {
		return nil, err
	}
	// Where a command is typed matters only to the paths in it, and the same sync from any folder must re-attach.
	if o.State = AbsoluteState(o.State); len(o.Select)+len(o.Exclude)+len(o.Adopt) > 0 {
		o.Here = s.Here
	}
	slices.Sort(o.ResourceTypes)
	if o.ResourceTypes = slices.Compact(o.ResourceTypes); len(o.ResourceTypes) == 2 {
		o.ResourceTypes = nil
	}
	return Submit(jobs.Sync, jobs.SyncPlan{Options: o, Settings: content.Hash(conn.Text)}, conn.Name)
}

// LastSync returns when a step last synced a connection on this computer, and in which job. The time is zero if it never has.
func (s *Session) LastSync(connection string, step content.Kind) (at time.Time, job string) {
	when, job, _ := strings.Cut(s.State.Get(state.LastSync(connection, step)), " ")
	at, _ = time.Parse(time.RFC3339, when)
	return at, job
}

// Probe prepares a test of a connection.
func (s *Session) Probe(conn *content.Connection, selfTest bool) (*Submission, error) {
	return Submit(jobs.Probe, jobs.ProbePlan{Settings: content.Hash(conn.Text), SelfTest: selfTest}, conn.Name)
}

// Unlocked fails while a job holds a connection's lock, for commands that change its files without a job.
func (s *Session) Unlocked(ctx context.Context, conn *content.Connection) error {
	holder := s.State.Get(state.ConnectionLock(conn.Name))
	if holder == "" {
		return nil
	}
	job, err := s.find(ctx, holder)
	if err == nil && job != nil && job.State == Running {
		return diag.Errorf(jobs.CodeLocked, "a sync of %s is running (job %s). Wait for it with kater jobs attach %s", conn.Name, holder, holder)
	}
	return err
}

// Save writes a plan that was made without a job, all of it or none.
func (s *Session) Save(ctx context.Context, conn *content.Connection, plan journal.Plan) error {
	if err := s.Unlocked(ctx, conn); err != nil {
		return err
	}
	return journal.Of(conn).Save(context.WithoutCancel(ctx), plan)
}
