package activities

import (
	"slices"

	"go.temporal.io/sdk/activity"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/runtime/access"
	"github.com/kater/kater/workflows/jobs"
)

// fleetPermission returns what a person needs for a fleet to run an activity, and whether a fleet runs it at all.
// It goes by the activity, since whoever can reach Temporal can call one from a workflow of their own.
func fleetPermission(name string) (access.Permission, bool) {
	for _, d := range jobs.All {
		if slices.Contains(d.FleetSteps, name) {
			return d.Permission, true
		}
	}
	return access.Read, name == "AbortStatements"
}

// admit checks a request before any of its work is done. On the checkout's own queue only the checkout's key
// will do. On the fleet's, the access file decides; it is read each time, so an edit takes effect at once.
func (j *job) admit(info activity.Info) error {
	if info.TaskQueue == j.Queue {
		if _, scheduled := j.ScheduleName(); scheduled {
			return j.Key.Verify(j.Checkout, j.Claim(""))
		}
		return j.Key.Verify(j.Checkout, j.Claim(j.id))
	}
	permission, served := fleetPermission(info.ActivityType.Name)
	if !served {
		return diag.Errorf(access.CodeDenied, "a fleet does not run %s", info.ActivityType.Name)
	}
	policy, err := PolicyOf(j.Worker)
	if err != nil {
		return err
	}
	person, err := policy.Admit(j.Person, j.Claim(j.id), permission, j.Connections)
	j.Logger.Info("request checked", "job", j.id, "activity", info.ActivityType.Name, "person", person, "admitted", err == nil)
	return err
}

// PolicyOf reads the fleet's access file.
func PolicyOf(w *Worker) (*access.Policy, error) {
	connections, err := w.Root.ConnectionNames()
	if err != nil {
		return nil, err
	}
	return access.ReadPolicy(w.AccessFile, connections)
}
