package activities

import (
	"strings"

	"go.temporal.io/sdk/activity"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/runtime/access"
	"github.com/kater/kater/workflows/jobs"
)

// fleetActivities lists the activities that a fleet runs for other people, and the permission that each needs.
// The permission goes by the activity, since whoever can reach Temporal can call an activity from a workflow of their own.
var fleetActivities = map[string]access.Permission{
	"ListWarehouse": access.Manage, "ProfileColumns": access.Manage, "ApplyCatalog": access.Manage,
	"PlanCatalog": access.Read, "ReadDescriptions": access.Read,
	"TestConnection": access.Read, "RunObjects": access.Read, "RunQuery": access.Read, "ComparePairs": access.Read,
	"ReadStore": access.Read, "RefreshQuery": access.Read, "ScoreFigures": access.Read, "AbortStatements": access.Read,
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
	permission, served := fleetActivities[info.ActivityType.Name]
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

// vouch refuses a plan other than the one that the request's grant covers.
func (j *job) vouch(plan []byte) error {
	if kind, _, _ := strings.Cut(j.Plan, "-"); jobs.Digest(jobs.Kind(kind), plan) != j.Plan {
		return diag.Errorf(access.CodeDenied, "the plan in the store is not the one that was signed")
	}
	return nil
}
