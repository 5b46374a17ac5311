// Package jobs holds what the starter and the worker must agree on: the names
// of the workflows, the request that each takes, and where a job keeps its data.
package jobs

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"
	"time"

	"go.temporal.io/sdk/temporal"

	"github.com/kater/kater/engine/base/diag"
)

// Kind is a kind of job, and the name of its workflow.
type Kind string

// The kinds of job.
const (
	Sync    Kind = "sync"
	Build   Kind = "build"
	Show    Kind = "show"
	Probe   Kind = "probe"
	Check   Kind = "check"
	Compare Kind = "compare"
	// Schedule is one run of a job that kater.config.yaml declares.
	Schedule Kind = "schedule"

	// Catalog plans a catalog sync. CatalogApply is the only kind that writes to a warehouse.
	Catalog      Kind = "catalog"
	CatalogApply Kind = "catalog_apply"
	CatalogPull  Kind = "catalog_pull"
)

// MemoKey is where a workflow's memo holds its About.
const MemoKey = "kater"

// About describes a job to those who list it or attach to it.
type About struct {
	Kind Kind `json:"kind"`
	// Identity is the same for two requests that ask for the same work.
	Identity    string   `json:"identity"`
	Command     string   `json:"command"`
	Connections []string `json:"connections"`
	// By is who says that they started it, on a fleet.
	By string `json:"by,omitempty"`
}

// Memo returns the memo of the job's workflow.
func (a About) Memo() map[string]any { return map[string]any{MemoKey: a} }

// Tick names the workflow that a Temporal schedule starts. It is no job itself.
const Tick = "tick"

// ScheduledFor is the variable that tells a scheduled command the time that it runs for.
const ScheduledFor = "KATER_SCHEDULED_FOR"

// TaskTimeout is how long a workflow task that a crash cut short delays its job.
const TaskTimeout = 5 * time.Second

// Retention is how long a closed job's history and data are kept.
const Retention = 30 * 24 * time.Hour

// Folders of the store. Plans, Requests and Data are swept once they are older than Retention.
const (
	Plans    = "plans"
	Requests = "requests"
	Data     = "jobs"
)

// Names in a job's folder.
const (
	// ResultKey holds the job's answer.
	ResultKey = "/result"
	// StopKey, once it exists, asks a build to start no further object.
	StopKey = "/stop"
	// BasisKey holds what a check's answer rests on, and SeenKey says that someone has been shown that answer.
	BasisKey = "/basis"
	SeenKey  = "/seen"
	// Statements holds, for each connection, the warehouse's ids of the job's statements.
	Statements = "/statements"
	// Work holds what only the running job needs.
	Work = "/work"
)

// PlanKey is where the plan with a digest is stored.
func PlanKey(digest string) string { return Plans + "/" + digest }

// Folder is where one run of a workflow keeps its data.
func Folder(workflowID, runID string) string { return Data + "/" + ID(workflowID) + "-" + runID }

// Queue names a checkout's task queue.
func Queue(checkout string) string { return "kater-" + checkout }

const workflowPrefix = "kater-job-"

// WorkflowID returns the id of a job's workflow.
func WorkflowID(id string) string { return workflowPrefix + id }

// ID returns the id of a workflow's job.
func ID(workflowID string) string { return strings.TrimPrefix(workflowID, workflowPrefix) }

// NextID returns the id that follows another for one request. Commands that race each
// work out the same id, and Temporal lets only one of them start a workflow under it.
func NextID(identity, previous string) string {
	sum := sha256.Sum256([]byte(identity + "/" + previous))
	return hex.EncodeToString(sum[:3])
}

// ValidID reports whether text has the form of a job's id.
func ValidID(text string) bool { return len(text) == 6 && strings.Trim(text, "0123456789abcdef") == "" }

// CodeLocked marks a job that was refused because another holds its connection.
const CodeLocked = "sync_running"

// CodeCancelled marks a job that was cancelled.
const CodeCancelled = "cancelled"

// CodeAnswered marks a job that failed, and whose stored answer says how.
const CodeAnswered = "answered"

// Answered returns the error that ends such a job.
func Answered(message string) error {
	return temporal.NewNonRetryableApplicationError(message, CodeAnswered, nil)
}

// Fault turns a workflow's or an activity's error back into the one that the engine gave.
func Fault(err error) *diag.Error {
	if fault, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		return &diag.Error{Code: fault.Type(), Message: fault.Message()}
	}
	switch {
	case temporal.IsCanceledError(err), temporal.IsTerminatedError(err):
		return diag.Errorf(CodeCancelled, "the job was cancelled")
	case temporal.IsTimeoutError(err):
		return diag.Errorf("worker_lost", "the job's worker kept stopping, or never took its work (%v). See kater worker logs", err)
	}
	return diag.Errorf("failed", "%v", err)
}

// HasCode reports whether a workflow's or an activity's error has a code.
func HasCode(err error, code string) bool {
	var fault *temporal.ApplicationError
	return errors.As(err, &fault) && fault.Type() == code
}
