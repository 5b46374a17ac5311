package starter

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/kater/kater/starter/term"
	"github.com/kater/kater/workflows/stored"
)

type cleanOptions struct{ dryRun, yes, allPeriods bool }

// storedKind is one line of kater clean's answer.
type storedKind struct {
	Kind  stored.Kind `json:"kind"`
	Count int         `json:"count"`
	Bytes int64       `json:"bytes"`
	Freed bool        `json:"freed"`

	items []stored.Item
}

var storedTitles = map[stored.Kind]string{
	stored.RecentJobs:     "Plans, logs and answers of the last 30 days' jobs",
	stored.ExpiredJobs:    "The same of older jobs",
	stored.CurrentPeriods: "Stored periods of today's queries",
	stored.UnusedPeriods:  "Stored periods of edited or deleted queries",
	stored.OtherPeriods:   "Stored periods from kater 0.1.0, or of other checkouts",
	stored.DeletedRoots:   "State and stored periods of roots that are gone",
}

func (c *cli) cleanCommand() *cobra.Command {
	var o cleanOptions
	command := &cobra.Command{Use: "clean", Short: "Show what kater has stored, and free what is of no more use", Args: cobra.NoArgs,
		RunE: c.inRoot(func(ctx context.Context, _ []string) error { return c.clean(ctx, o) })}
	command.Flags().BoolVar(&o.dryRun, "dry-run", false, "show what is stored, and delete nothing")
	command.Flags().BoolVar(&o.yes, "yes", false, "delete stored periods without asking")
	command.Flags().BoolVar(&o.allPeriods, "all-periods", false, "also delete the stored periods that checks may still use")
	return command
}

// frees reports whether the command is to delete a kind of stored periods, once that is agreed.
func (o cleanOptions) frees(kind stored.Kind) bool {
	switch kind {
	case stored.UnusedPeriods, stored.DeletedRoots:
		return true
	case stored.CurrentPeriods, stored.OtherPeriods:
		return o.allPeriods
	}
	return false
}

func (c *cli) clean(ctx context.Context, o cleanOptions) error {
	kinds, err := c.storedKinds(ctx)
	if err != nil {
		return err
	}
	var atStake int64
	for _, kind := range kinds {
		if o.frees(kind.Kind) {
			atStake += kind.Bytes
		}
	}
	if !c.json {
		c.printStored(kinds)
	}
	agreed := o.yes
	if a := c.asker(ctx, "kater clean", "", !c.json); atStake > 0 && !agreed && !o.dryRun && a.Interactive() {
		agreed = a.Choose("an answer", "Delete "+megabytes(atStake)+" of stored periods? The warehouse may no longer have their rows", "no", "yes") == "yes"
		if a.err != nil {
			return a.err
		}
	}

	var freed int64
	for i, kind := range kinds {
		wanted := kind.Kind == stored.ExpiredJobs || agreed && o.frees(kind.Kind)
		if o.dryRun || !wanted {
			continue
		}
		for _, item := range kind.items {
			if err := item.Free(ctx); err != nil {
				return err
			}
		}
		kinds[i].Freed = true
		freed += kind.Bytes
	}
	ending := "Freed " + megabytes(freed) + "."
	if o.dryRun {
		ending = "This was a dry run. Nothing was deleted."
	}
	if atStake > 0 && (o.dryRun || !agreed) {
		ending += " With --yes, kater clean also deletes " + megabytes(atStake) + " of stored periods."
	}
	return reply(c, struct {
		Stored     []storedKind `json:"stored"`
		FreedBytes int64        `json:"freed_bytes"`
	}{kinds, freed}, "\n%s", ending)
}

func (c *cli) storedKinds(ctx context.Context) ([]storedKind, error) {
	survey, err := c.session.Survey(ctx)
	if err != nil {
		return nil, err
	}
	items, err := survey.Items(ctx)
	kinds := make([]storedKind, len(stored.Kinds))
	for i, kind := range stored.Kinds {
		kinds[i].Kind = kind
	}
	for _, item := range items {
		kind := &kinds[slices.Index(stored.Kinds, item.Kind)]
		kind.Count++
		kind.Bytes += item.Bytes
		kind.items = append(kind.items, item)
	}
	return kinds, err
}

func (c *cli) printStored(kinds []storedKind) {
	table := term.Table{Header: []string{"WHAT", "ITEMS", "SIZE"}, Right: map[int]bool{1: true, 2: true}}
	for _, kind := range kinds {
		table.Rows = append(table.Rows, []string{storedTitles[kind.Kind], strconv.Itoa(kind.Count), megabytes(kind.Bytes)})
	}
	table.Write(c.Out)
}

func megabytes(bytes int64) string { return fmt.Sprintf("%.2f MB", float64(bytes)/1e6) }
