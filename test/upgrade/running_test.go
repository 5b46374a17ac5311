package upgrade

import (
	"database/sql"
	"encoding/json"
	"strings"
	"testing"

	"go.temporal.io/api/enums/v1"

	"github.com/kater/kater/engine/runtime/state"
	"github.com/kater/kater/test/harness"
	"github.com/kater/kater/workflows/jobs"
)

func TestAJobOfVersion1GoesOnUnderItsId(t *testing.T) {
	t.Parallel()
	r := harness.NewRoot(t, warehouse)
	writer, err := sql.Open("duckdb", r.Database())
	r.Must(err)
	r.Must(writer.Ping())
	id := harness.JSON[struct{ Job string }](r.Run("show", "--sql", "SELECT sum(amount) AS total FROM sales", "--detach", "--json")).Job

	// The job is put back as version 1 would have started it: under its kind's own name.
	temporal := r.Client()
	job, err := jobs.Find(t.Context(), temporal, id)
	r.Must(err)
	first, err := temporal.GetWorkflowHistory(t.Context(), jobs.WorkflowID(id), "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT).Next()
	r.Must(err)
	request := json.RawMessage(first.GetWorkflowExecutionStartedEventAttributes().GetInput().GetPayloads()[0].GetData())
	options := jobs.Launch{ID: id, Queue: job.Queue, About: job.About}.Options()
	options.WorkflowIDReusePolicy = enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE
	options.WorkflowIDConflictPolicy = enums.WORKFLOW_ID_CONFLICT_POLICY_TERMINATE_EXISTING
	_, err = temporal.ExecuteWorkflow(t.Context(), options, "show", request)
	r.Must(err)
	r.Run("worker", "stop")
	r.Must(writer.Close())

	if said := r.Run("jobs", "attach", id).Out.String(); !strings.Contains(said, "2800") && !strings.Contains(said, "2,800") {
		t.Errorf("it said %s", said)
	}
	if listed := r.Run("jobs", "list").Out.String(); strings.Count(listed, id) != 1 {
		t.Errorf("the list is\n%s", listed)
	}
}

func TestAScheduleOfVersion1TakesTheFirstEnvironmentThatHasAllItsVariables(t *testing.T) {
	t.Parallel()
	r := harness.NewRoot(t, warehouse)
	r.Write("connection.yaml", "type: duckdb\npath: ${FILE}\n")
	r.Write("../../kater.config.yaml", "project: test\njobs: {often: {command: kater debug, schedule: \"@every 2s\"}}\n")
	r.Env = []string{"FILE=" + r.Database()}
	r.Run("schedule", "apply")
	dir := state.Dir(r.Worker().StateDir)
	r.Run("worker", "stop", "--forget")
	// Version 1 kept only the names.
	for _, name := range []string{"applied", "applied-destinations", "format", "runs"} {
		r.Must(dir.Unset(name))
	}
	r.Must(dir.Set(state.Version1Schedules, "often"))

	lastRun := func(outcome string) func() bool {
		return func() bool { return strings.Contains(r.Run("schedule", "list", "--json").Out.String(), outcome) }
	}
	r.Env = nil
	r.Eventually("it fails for want of its variable", lastRun(`"failed"`))
	r.Env = []string{"FILE=" + r.Database()}
	r.Run("jobs", "list")
	r.Env = []string{"FILE=elsewhere.duckdb"}
	r.Eventually("it succeeds", lastRun(`"succeeded"`))
}
