package starter

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/kater/kater/workflows/jobs"
	"github.com/kater/kater/workflows/planning"
)

func TestEveryKindOfJobHasAPrinter(t *testing.T) {
	for _, job := range jobs.All {
		if new(cli).printers()[job.Kind] == nil {
			t.Errorf("a %s has none", job.Noun)
		}
	}
}

func TestEveryCommandThatStartsAJobCanBeScheduled(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(command *cobra.Command) {
		name := strings.TrimPrefix(command.CommandPath(), "kater ")
		startsJob := command.Flags().Lookup("detach") != nil && name != "schedule run"
		if startsJob != (planning.NewCommand(name) != nil) {
			t.Errorf("%s: the starter and the worker disagree on whether it starts a job", name)
		}
		for _, member := range command.Commands() {
			visit(member)
		}
	}
	visit(new(cli).rootCommand())
}
