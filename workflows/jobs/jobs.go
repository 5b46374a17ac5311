// Package jobs holds what the starter and the worker must agree on: the names
// of the workflows, the request that each takes, and where a job keeps its data.
package jobs

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/kater/kater/engine/model/content"
)

// Kind is a kind of job.
type Kind string

// The kinds of job.
const (
	Sync    Kind = "sync"
	Build   Kind = "build"
	Show    Kind = "show"
	Probe   Kind = "probe"
	Check   Kind = "check"
	Compare Kind = "compare"
	Review  Kind = "review"
	NewApp  Kind = "new_app"
	// Schedule is one run of a job that kater.config.yaml declares.
	Schedule Kind = "schedule"

	// Catalog plans a catalog sync. CatalogApply is the only kind that writes to a warehouse.
	Catalog      Kind = "catalog"
	CatalogApply Kind = "catalog_apply"
	CatalogPull  Kind = "catalog_pull"
)

// Protocol is the version of the workflows' steps and arguments. A job that an earlier one started begins again from its plan.
const Protocol = 2

// Workflow returns the name of a kind's workflow. In version 1 that was the kind itself.
func (k Kind) Workflow() string { return fmt.Sprintf("v%d.%s", Protocol, k) }

// Tick names the workflow that a Temporal schedule starts. It is no job itself.
const Tick = "tick"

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
	// ReachedKey, once it exists, says that the job has been connected to a warehouse.
	ReachedKey = "/reached"
	// Faults holds the messages of a fleet's failures, which stay out of Temporal. Those of the person's own worker start with OwnFault.
	Faults   = "/faults"
	OwnFault = "own-"
	// Work holds what only the running job needs.
	Work = "/work"
)

// PlanKey is where a request's plan is stored. On a fleet each person has a folder of plans, which nobody else can name in a request.
func (r Request) PlanKey() string { return path.Join(Plans, r.Author, r.Plan) }

// CommandKey is where a fleet keeps the command line that made a request. That may hold SQL, and so stays out of Temporal.
func (r Request) CommandKey() string {
	return path.Join(Plans, r.Author, "command-"+path.Base(r.Environment))
}

// AuthorOf names a person's folder of plans.
func AuthorOf(email string) string { return content.Hash(strings.ToLower(email)) }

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
