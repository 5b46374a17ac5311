package catalog

import (
	"context"
	"fmt"
	"strings"

	"github.com/kater/kater/engine/model/answer"
	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/engine/warehouse/catalogplan"
)

// Apply runs a plan. It first checks the keys that the metrics of a new view lean on.
func Apply(ctx context.Context, plan *catalogplan.Plan, w warehouse.Writer, done func(statements int)) error {
	if err := (&answer.Runner{Warehouse: w}).Confirm(ctx, plan.Guards); err != nil || len(plan.Changes) == 0 {
		return err
	}
	statements, ran := make([]string, len(plan.Changes)), 0
	for i, change := range plan.Changes {
		statements[i] = change.SQL
	}
	err := w.Apply(ctx, statements, func() { ran++; done(ran) })
	if err == nil || ran == len(statements) {
		return err
	}
	hint := ""
	if plan.WithoutFunctions && strings.Contains(strings.ToLower(err.Error()), "function") {
		hint = "\nIf the function is one of modeling/catalog/functions, add --resource-type all"
	}
	return fmt.Errorf("%w\nThe statement was: %.1000s%s%s", err, statements[ran], hint, leftClosed(plan.Changes[ran:]))
}

// leftClosed names the tables that stay closed when some statements do not run.
func leftClosed(rest []catalogplan.Change) (lines string) {
	open := map[string]bool{}
	for _, change := range rest {
		if open[change.Object] = open[change.Object] || change.Closes; change.Opens && !open[change.Object] {
			lines += "\n" + change.Object + " shows no rows until an apply of its policies finishes"
		}
	}
	return lines
}
