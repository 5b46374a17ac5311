package schedule

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/kater/kater/engine/base/diag"
)

// Outcome is how a run ended.
type Outcome string

// The outcomes. A run is Skipped when the job that it follows has not succeeded.
const (
	Succeeded Outcome = "succeeded"
	Failed    Outcome = "failed"
	Cancelled Outcome = "cancelled"
	Skipped   Outcome = "skipped"
)

// Run is one run of a declared job. It is small enough to travel in a workflow's history, and holds nothing from the warehouse.
type Run struct {
	Name string `json:"name"`
	// Job is the id of the job that the command started, and "" when it started none.
	Job string `json:"job,omitempty"`
	// Commit is the checkout's when the command ran, and Pushed the one made of a sync's files.
	Commit string `json:"commit,omitempty"`
	Pushed string `json:"pushed,omitempty"`
	Branch string `json:"branch,omitempty"`

	Outcome Outcome `json:"outcome,omitempty"`
	// Fault is a failure around the command, rather than in it.
	Fault *diag.Error `json:"fault,omitempty"`
}

// Fail records a failure around the command.
func (r *Run) Fail(fault *diag.Error) {
	r.Outcome = Failed
	r.Fault = fault
}

// Provenance names the run's job and commits.
func (r *Run) Provenance() string {
	var parts []string
	if r.Job != "" {
		parts = append(parts, "job "+r.Job)
	}
	if r.Commit != "" {
		parts = append(parts, fmt.Sprintf("at commit %.12s", r.Commit))
	}
	if r.Pushed != "" {
		parts = append(parts, fmt.Sprintf("its files are commit %.12s on the branch %s", r.Pushed, r.Branch))
	}
	return cmp.Or(strings.Join(parts, ", "), "no job started")
}
