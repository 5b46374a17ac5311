package starter

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/base/jsondoc"
	"github.com/kater/kater/engine/datasync"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/starter/session"
)

type syncFlags struct {
	datasync.Options
	resourceTypes                           []string
	requestFile, revisionsFile, renamesFile string
}

func (c *cli) syncCommand() *cobra.Command {
	var f syncFlags
	command := &cobra.Command{
		Use:   "sync",
		Short: "Update a connection's dataset files from its warehouse",
		Example: `  kater sync --dry-run
  kater sync --select source:orders
  kater sync --prune --keep-going`,
		RunE: c.inRoot(func(ctx context.Context, _ []string) error {
			options, err := f.options(c)
			if err != nil {
				return err
			}
			sub, err := c.session.Sync(options)
			if err != nil {
				return err
			}
			return c.run(ctx, sub)
		}),
	}
	c.selects(command, &f.Selection)
	flags := command.Flags()
	flags.StringSliceVar(&f.resourceTypes, "resource-type", nil, "run only one step: db_dataset or kater_dataset")
	flags.StringArrayVar(&f.Sources, "sources", nil, "a table that no DB dataset declares yet, as DATABASE.SCHEMA.TABLE")
	flags.StringArrayVar(&f.Adopt, "adopt", nil, "a Kater dataset for sync to keep up to date from now on")
	flags.BoolVar(&f.DryRun, "dry-run", false, "show what would change, and save nothing")
	flags.BoolVar(&f.Check, "check", false, "save nothing, and exit 1 when something is out of date")
	flags.BoolVar(&f.Prune, "prune", false, "delete sync's files for tables that are gone or no longer selected")
	flags.BoolVar(&f.KeepGoing, "keep-going", false, "save every table that has no stop, and list the rest")
	flags.BoolVar(&f.NoProfile, "no-profile", false, "read no rows, and leave new columns unmarked")
	flags.BoolVar(&f.Reprofile, "reprofile", false, "profile every column again")
	flags.BoolVar(&f.IncompleteMetadata, "incomplete-metadata", false, "the DB datasets may be incomplete, so change no Kater dataset")
	flags.StringVar(&f.renamesFile, "rename-map", "", "a JSON file that lists the tables and columns that the warehouse renamed")
	flags.StringVar(&f.revisionsFile, "revisions-file", "", "a JSON file with the revisions of a reviewed --dry-run --json; save only that plan")
	flags.StringVar(&f.requestFile, "request-file", "", "a JSON file with the whole request, or - for standard input")
	completeFrom(command, "resource-type", string(content.DBDataset), string(content.KaterDataset))
	command.AddCommand(c.syncStatusCommand(), c.syncRepairCommand())
	return c.startsJob(command)
}

func (f *syncFlags) options(c *cli) (o datasync.Options, err error) {
	if f.requestFile != "" {
		err = readRequest(c, "--request-file", f.requestFile, &o)
		o.Mapped = o.Mapped || o.RenameMap != nil
		return o, err
	}
	o = f.Options
	for _, name := range f.resourceTypes {
		o.ResourceTypes = append(o.ResourceTypes, content.Kind(strings.ToLower(name)))
	}
	if o.Mapped = f.renamesFile != ""; o.Mapped {
		if err := readRequest(c, "--rename-map", f.renamesFile, &o.RenameMap); err != nil {
			return o, err
		}
	}
	if f.revisionsFile != "" {
		o.Revisions = &datasync.Revisions{}
		err = readRequest(c, "--revisions-file", f.revisionsFile, o.Revisions)
	}
	return o, err
}

// readRequest reads a JSON file that a flag names. Any fault in it makes the command invalid.
func readRequest[T any](c *cli, flag, path string, into *T) error {
	var text string
	var err error
	if path == "-" {
		text, err = content.ReadText(c.In, "standard input")
	} else {
		text, err = content.ReadFile(path, path)
	}
	if err == nil && strings.TrimSpace(text) == "null" {
		err = fmt.Errorf("%s holds only null", path)
	}
	if err == nil {
		err = jsondoc.DecodeStrict(path, []byte(text), into)
	}
	if err != nil {
		return diag.Usagef("%s: %v", flag, err)
	}
	return nil
}

func (c *cli) syncAnswer(ctx context.Context, job *session.Job) error {
	result, err := session.Answer[datasync.Result](ctx, c.session, job)
	if err != nil {
		return err
	}
	if c.json {
		err = printJSON(c, result)
	} else {
		err = c.printSync(result)
	}
	if err == nil && (result.Status == datasync.Stopped || result.Status == datasync.OutOfDate) {
		return exit(exitFailed)
	}
	return err
}

func (c *cli) printSync(result datasync.Result) error {
	var out strings.Builder
	saved := false
	for _, step := range result.Steps {
		writeStep(&out, step, result.Status == datasync.OutOfDate, result.Tables != nil)
		saved = saved || step.Applied
	}
	if t := result.Tables; t != nil {
		fmt.Fprintf(&out, "\nTables: %d (%s)\n", t.Total, t)
		if t.UnknownTypes > 0 {
			fmt.Fprintf(&out, "The types of %s are unknown. Run dbt build, then sync with the warehouse.\n", diag.Count(t.UnknownTypes, "column"))
		}
	}
	if len(result.RenameMap) > 0 {
		renames, err := jsondoc.Line(result.RenameMap)
		if err != nil {
			return err
		}
		fmt.Fprintf(&out, "\nThe rename map:\n%s\n", renames)
	}
	ending := map[datasync.Status]string{
		datasync.Saved: "Synced %s.", datasync.Unchanged: "%s is up to date.",
		datasync.Planned:   "This was a dry run of %s. Nothing was saved.",
		datasync.OutOfDate: "%s is out of date. Run kater sync to update it.",
		datasync.Stopped:   "The sync of %s stopped. Nothing was saved.",
	}[result.Status]
	if result.Status == datasync.Stopped && saved {
		ending = "The sync of %s stopped. What is listed as saved stays saved."
	}
	c.printf("%s\n"+ending+"\n", out.String(), result.Connection)
	return nil
}

// writeStep lists a step's changes. When brief, it only counts the files that it has made, if they are many.
func writeStep(out *strings.Builder, step datasync.Step, checking, brief bool) {
	var parts []string
	switch changes := diag.Count(len(step.Changes), "change"); {
	case step.Applied:
		parts = append(parts, "saved "+changes)
	case len(step.Changes) > 0:
		parts = append(parts, changes+" to make")
	case step.Status == datasync.Skipped:
		parts = append(parts, "not run")
	case len(step.Stops) == 0:
		parts = append(parts, "nothing to change")
	}
	if len(step.Stops) > 0 {
		parts = append(parts, "stopped for "+diag.Count(len(step.Stops), "reason"))
	}
	fmt.Fprintf(out, "%s: %s\n", step.Step.Plural(), strings.Join(parts, ", "))
	for _, change := range step.Changes {
		if brief && step.Applied && len(step.Changes) > 20 && change.Action == datasync.Create {
			continue
		}
		fmt.Fprintf(out, "  %-6s  %s", change.Action, change.Path)
		if change.Summary != "" {
			fmt.Fprintf(out, " (%s)", change.Summary)
		}
		if out.WriteByte('\n'); change.Diff != "" && !checking {
			for line := range strings.Lines(change.Diff) {
				if !strings.HasPrefix(line, "--- connections/") && !strings.HasPrefix(line, "+++ connections/") {
					out.WriteString("      " + strings.TrimRight(line, "\r\n") + "\n")
				}
			}
		}
	}
	for _, warning := range step.Warnings {
		fmt.Fprintf(out, "  warning: %s\n", warning)
	}
	for _, stop := range step.Stops {
		fmt.Fprintf(out, "  stop: %s [%s]\n    %s\n", stop.Path, stop.Code, strings.ReplaceAll(stop.Message, "\n", "\n    "))
	}
	for _, table := range step.Held {
		fmt.Fprintf(out, "  held back: %s\n", table)
	}
}
