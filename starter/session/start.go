package session

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/kater/kater/engine/base/jsondoc"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/runtime/access"
	"github.com/kater/kater/engine/runtime/state"
	"github.com/kater/kater/engine/runtime/store"
	"github.com/kater/kater/engine/warehouse/connect"
	"github.com/kater/kater/workflows/jobs"
)

// Submission is a job that is ready to start.
type Submission struct {
	Kind        jobs.Kind
	Connections []string
	// Command is how the request was made, for kater jobs list.
	Command string
	// Why says why a new job is needed, when that is worth saying.
	Why string
	// Reuse, when set, may accept the same request's last closed job in place of a new one.
	Reuse func(context.Context, *Job) (bool, error)

	// Paths lists the files that the plan was compiled from. A fleet refuses another person's private ones.
	Paths []string

	// content is the same for two plans that mean the same, and plan is the bytes to store. A schedule's run has none.
	content, schedule string
	plan              []byte
	warehouses        []string
}

// Submit wraps a job's plan.
func Submit[T any](kind jobs.Kind, plan T, connections ...string) (*Submission, error) {
	digest, err := jsondoc.Digest(plan)
	if err != nil {
		return nil, err
	}
	data, err := store.Encode(plan)
	return &Submission{Kind: kind, Connections: connections, Command: "kater " + string(kind), plan: data, content: digest}, err
}

// fresh returns a client, after replacing a worker whose program or variables are out of date for a job.
func (s *Session) fresh(ctx context.Context, sub *Submission) (client.Client, error) {
	variables, err := s.survey(sub)
	if err != nil {
		return nil, err
	}
	program, missing := WorkerProgram()
	return s.connect(ctx, func(w *state.Worker) bool { return missing == nil && s.State.Stale(w, program, variables) })
}

// Start starts a job, or returns the running job of the same request.
func (s *Session) Start(ctx context.Context, sub *Submission) (*Job, error) {
	person, err := s.person()
	if err != nil {
		return nil, err
	}
	if _, err := s.fresh(ctx, sub); err != nil {
		return nil, err
	}
	data, err := s.Store(ctx)
	if err != nil {
		return nil, err
	}
	signer := ""
	if person != nil {
		signer = person.Public()
	}
	identity, err := jsondoc.Digest([][]string{{s.checkout, string(sub.Kind), sub.content, signer}, sub.Connections, sub.warehouses})
	if err != nil {
		return nil, err
	}
	// The store remembers the request's last job only to save walking the chain of ids from its start.
	latest := jobs.Requests + "/" + identity
	last, err := data.Get(ctx, latest)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	id := string(last)
	if jobs.ValidID(id) {
		if job, err := s.existing(ctx, sub, id, identity); job != nil || err != nil {
			return job, err
		}
	}
	if err := data.Put(ctx, jobs.PlanKey(jobs.Digest(sub.Kind, sub.plan)), sub.plan); err != nil {
		return nil, err
	}
	for {
		id = jobs.NextID(identity, id)
		job, err := s.begin(ctx, sub, id, identity, person)
		if _, taken := errors.AsType[*serviceerror.WorkflowExecutionAlreadyStarted](err); taken {
			job, err = s.existing(ctx, &Submission{}, id, identity)
		}
		if err != nil {
			return nil, err
		}
		if job != nil {
			return job, errors.Join(data.Put(ctx, latest, []byte(id)), s.State.Set(state.JobMarker(id), string(sub.Kind)))
		}
	}
}

// survey notes which warehouses a job is for, and lists the variables that their connections read. It fails early on one that is not set.
func (s *Session) survey(sub *Submission) ([]string, error) {
	var names []string
	// A run may use any connection, and the webhooks.
	if len(sub.Connections) == 0 {
		names = s.Root.Variables()
		all, _ := s.Root.ConnectionNames()
		for _, name := range all {
			if conn, err := s.Root.Connection(name); err == nil && sub.plan == nil {
				names = append(names, conn.Variables()...)
			}
		}
	}
	sub.warehouses = make([]string, len(sub.Connections))
	for i, name := range sub.Connections {
		conn, err := s.Root.Connection(name)
		if err != nil {
			return nil, err
		}
		// A worker that a person started has an environment of its own, and so has a fleet.
		if w := s.State.Worker(); (w == nil || w.Managed) && !jobs.OnFleet(s.Root) {
			destination, err := conn.Resolve(connect.Read)
			if err != nil {
				return nil, err
			}
			sub.warehouses[i] = content.Hash(destination.Identity().Text)
		}
		names = append(names, conn.Variables()...)
	}
	return names, nil
}

// existing returns the job with an id if it can serve the request, and otherwise nil.
func (s *Session) existing(ctx context.Context, sub *Submission, id, identity string) (*Job, error) {
	job, err := s.find(ctx, id)
	if err != nil || job == nil || job.identity != identity {
		return nil, err
	}
	usable := job.State == Running
	if !usable && sub.Reuse != nil {
		usable, err = sub.Reuse(ctx, job)
	}
	if job.Found = true; !usable {
		return nil, err
	}
	return job, err
}

// envelope returns a job's signed request, and the queue of its workflow.
func (s *Session) envelope(sub *Submission, id string, person *access.Key) (request jobs.Request, queue string, err error) {
	if queue = jobs.Queue(s.checkout); sub.schedule != "" {
		request, err = s.scheduleRequest(sub.schedule)
		return request, queue, err
	}
	key, err := s.State.CheckoutKey()
	if err != nil {
		return request, queue, err
	}
	request = jobs.Request{Connections: sub.Connections, Identities: sub.warehouses, Plan: jobs.Digest(sub.Kind, sub.plan), Files: queue}
	if person != nil {
		queue = jobs.FleetQueue(s.Root.Project)
	}
	request, err = request.Sign(id, key, person, access.OwnersOf(sub.Paths))
	return request, queue, err
}

func (s *Session) begin(ctx context.Context, sub *Submission, id, identity string, person *access.Key) (*Job, error) {
	about := jobs.About{Kind: sub.Kind, Identity: identity, Command: sub.Command, Connections: sub.Connections}
	if person != nil {
		about.By = person.Email
	}
	request, queue, err := s.envelope(sub, id, person)
	if err != nil {
		return nil, err
	}
	options := client.StartWorkflowOptions{
		ID: jobs.WorkflowID(id), TaskQueue: queue, Memo: about.Memo(), WorkflowTaskTimeout: jobs.TaskTimeout,
		WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE, WorkflowExecutionErrorWhenAlreadyStarted: true,
	}
	return call(ctx, s, func(ctx context.Context, temporal client.Client) (*Job, error) {
		run, err := temporal.ExecuteWorkflow(ctx, options, string(sub.Kind), request)
		if err == nil && queue != request.Files {
			err = awaitFleet(ctx, temporal, queue, run)
		}
		if err != nil {
			return nil, err
		}
		job := newJob(id, run.GetRunID(), about)
		job.StartedAt = time.Now().UTC()
		return job, nil
	})
}
