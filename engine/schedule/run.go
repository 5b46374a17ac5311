package schedule

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/base/fold"
	"github.com/kater/kater/engine/base/jsondoc"
	"github.com/kater/kater/engine/compare"
	"github.com/kater/kater/engine/datasync"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/model/project"
	"github.com/kater/kater/engine/weekcheck"
)

// Event is something that an unattended job tells of.
type Event string

// The events.
const (
	Failure   Event = "failure"
	Drift     Event = "drift"
	StandsOut Event = "stands_out"
)

// Events lists them all.
var Events = []Event{Failure, Drift, StandsOut}

// Run is one run of a declared job. It is small enough to travel in a workflow's history.
type Run struct {
	Name string `json:"name"`
	// Job is the id of the job that the command started, and "" when it started none.
	Job string `json:"job,omitempty"`
	// Commit is the checkout's when the command ran, and Pushed the one made of a sync's files.
	Commit string `json:"commit,omitempty"`
	Pushed string `json:"pushed,omitempty"`
	Branch string `json:"branch,omitempty"`
	// Events lists what the run has to tell, and Lines tells it.
	Events []Event  `json:"events"`
	Lines  []string `json:"lines"`
	// Fault is a failure around the command, rather than in it.
	Fault *diag.Error `json:"fault,omitempty"`
}

// Failed reports whether the command, or anything around it, failed.
func (r *Run) Failed() bool { return slices.Contains(r.Events, Failure) }

// mostLines is how many lines a message has for each event.
const mostLines = 10

func (r *Run) tell(event Event, heading string, lines []string) {
	r.Events, r.Lines = append(r.Events, event), append(r.Lines, heading)
	for _, line := range lines[:min(len(lines), mostLines)] {
		r.Lines = append(r.Lines, fmt.Sprintf("• %.300s", line))
	}
	if len(lines) > mostLines {
		r.Lines = append(r.Lines, fmt.Sprintf("• and %d more", len(lines)-mostLines))
	}
}

// Fail records a failure around the command.
func (r *Run) Fail(fault *diag.Error) {
	r.Fault = fault
	r.tell(Failure, "It failed.", []string{fault.Message})
}

// answer holds the parts of any command's JSON answer that are worth telling.
type answer struct {
	Error *diag.Error `json:"error"`
	Steps []struct {
		Changes []datasync.Change `json:"changes"`
		Stops   []datasync.Stop   `json:"stops"`
		Saved   bool              `json:"saved"`
	} `json:"steps"`
	Results  []project.Result    `json:"results"`
	Failures []weekcheck.Failure `json:"failures"`
	Pairs    []struct {
		Name    string          `json:"name"`
		Verdict compare.Verdict `json:"verdict"`
		Message string          `json:"message"`
	} `json:"pairs"`
	Figures []figure `json:"figures"`
	NoData  []string `json:"no_data"`
}

type figure struct {
	Query     string              `json:"query"`
	Field     string              `json:"field"`
	Row       []jsontext.Value    `json:"row"`
	StandsOut bool                `json:"stands_out"`
	MovesWith string              `json:"moves_with"`
	Checks    []weekcheck.Finding `json:"checks"`
}

func (f figure) line() string {
	var row, sentences []string
	for _, value := range f.Row {
		row = append(row, strings.Trim(string(value), `"`))
	}
	for _, check := range f.Checks {
		if check.StandsOut && check.Check != "last_year" {
			sentences = append(sentences, check.Sentence)
		}
	}
	return fmt.Sprintf("%s · %s (%s): %s", f.Field, cmp.Or(strings.Join(row, ", "), "total"), f.Query, strings.Join(sentences, " "))
}

// Hear reads the command's JSON answer, and returns the files that it saved.
func (r *Run) Hear(output []byte, failed bool) (saved []string, err error) {
	var a answer
	if err := jsondoc.Decode("the command's answer", output, &a); err != nil {
		return nil, err
	}
	var causes, drift, standing []string
	if a.Error != nil {
		causes = append(causes, a.Error.Message)
	}
	for _, step := range a.Steps {
		for _, change := range step.Changes {
			if drift = append(drift, fmt.Sprintf("%s %s (%s)", change.Action, change.Path, change.Summary)); step.Saved {
				saved = append(saved, change.Path, cmp.Or(change.From, change.Path))
			}
		}
		for _, stop := range step.Stops {
			causes = append(causes, stop.Path+": "+stop.Message)
		}
	}
	for _, result := range a.Results {
		if result.Status.Bad() {
			causes = append(causes, result.ID+": "+result.Message)
		}
	}
	for _, failure := range a.Failures {
		causes = append(causes, failure.Query+": "+failure.Message)
	}
	for _, pair := range a.Pairs {
		if pair.Verdict != compare.Same {
			causes = append(causes, pair.Name+": "+pair.Message)
		}
	}
	for _, f := range a.Figures {
		if f.StandsOut && f.MovesWith == "" {
			standing = append(standing, f.line())
		}
	}
	// A loader that has stopped must not pass for a quiet week.
	standing = append(standing, a.NoData...)
	if failed {
		r.tell(Failure, "It failed.", causes)
	}
	if len(drift) > 0 {
		r.tell(Drift, "The warehouse has drifted: "+diag.Count(len(drift), "file")+" differed from it.", drift)
	}
	if len(standing) > 0 {
		r.tell(StandsOut, "What stands out:", standing)
	}
	return saved, nil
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

// Message returns what to post, or "" when the run has nothing that was asked for.
func (r *Run) Message(projectName string, to content.Notify) string {
	wanted := func(event Event) bool {
		return len(to.On) == 0 || fold.Has(to.On, string(event))
	}
	if to.Webhook == "" || !slices.ContainsFunc(r.Events, wanted) {
		return ""
	}
	return fmt.Sprintf("kater: %s in %s (%s)\n%s", r.Name, projectName, r.Provenance(), strings.Join(r.Lines, "\n"))
}
