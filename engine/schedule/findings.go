package schedule

import (
	"cmp"
	"fmt"

	"github.com/kater/kater/engine/build"
	"github.com/kater/kater/engine/catalog"
	"github.com/kater/kater/engine/compare"
	"github.com/kater/kater/engine/datasync"
	"github.com/kater/kater/engine/review"
	"github.com/kater/kater/engine/warehouse/catalogplan"
	"github.com/kater/kater/engine/weekcheck"
)

// Findings is what a job's answer holds that a scheduled run may tell of.
type Findings struct {
	// Failures gives a line for each thing that failed.
	Failures []string
	// Drift gives a line for each thing that differs between the files and the warehouse.
	Drift []string
	// Mended says that the job has done away with the drift.
	Mended bool
	// Check is set by a week check.
	Check *weekcheck.Result
	// Saved lists the files that the job wrote or deleted.
	Saved []string
}

// OfSync reads a sync's answer.
func OfSync(result datasync.Result) Findings {
	var f Findings
	for _, step := range result.Steps {
		for _, change := range step.Changes {
			line := fmt.Sprintf("%s %s", change.Action, change.Path)
			if change.Summary != "" {
				line += " (" + change.Summary + ")"
			}
			f.Drift = append(f.Drift, line)
			if step.Applied {
				f.Saved = append(f.Saved, change.Path, cmp.Or(change.From, change.Path))
			}
		}
		for _, stop := range step.Stops {
			f.Failures = append(f.Failures, stop.Path+": "+stop.Message)
		}
	}
	f.Mended = len(f.Saved) > 0
	return f
}

// OfBuild reads a build's answer.
func OfBuild(report *build.Report) Findings {
	var f Findings
	for _, result := range report.Run.Results {
		if result.Status.Bad() {
			f.Failures = append(f.Failures, result.ID+": "+result.Message)
		}
	}
	return f
}

// OfCompare reads a comparison's answer.
func OfCompare(result *compare.Result) Findings {
	var f Findings
	for _, pair := range result.Pairs {
		if result.Failed && pair.Verdict != compare.Same {
			f.Failures = append(f.Failures, pair.Name+": "+pair.Message)
		}
	}
	return f
}

// OfReview reads a review's answer.
func OfReview(result *review.Result) Findings {
	f := OfCompare(&compare.Result{Pairs: result.Pairs, Failed: result.Status == review.Failed})
	for _, broken := range result.Broken {
		f.Failures = append(f.Failures, broken.Object+": "+broken.Message)
	}
	return f
}

// OfCheck reads a week check's answer.
func OfCheck(result *weekcheck.Result) Findings {
	f := Findings{Check: result}
	for _, failure := range result.Failures {
		f.Failures = append(f.Failures, failure.Query+": "+failure.Message)
	}
	return f
}

// OfCatalog reads a catalog plan. An apply's statements are what was asked for, and so no drift.
func OfCatalog(plan catalogplan.Plan) Findings {
	var f Findings
	if plan.Status != catalogplan.Planned && plan.Status != catalogplan.OutOfDate {
		return f
	}
	for _, change := range plan.Changes {
		f.Drift = append(f.Drift, change.SQL)
	}
	for _, skip := range plan.Skipped {
		f.Drift = append(f.Drift, fmt.Sprintf("%s %s: %s", skip.Resource, skip.Object, skip.Reason))
	}
	return f
}

// OfPull reads the answer of a catalog pull.
func OfPull(pulled catalog.Pulled) Findings {
	f := Findings{Mended: pulled.Status == catalogplan.Saved}
	for _, file := range pulled.Changed {
		f.Drift = append(f.Drift, "update "+file+" (descriptions or tags)")
	}
	return f
}
