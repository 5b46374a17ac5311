package planning

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kater/kater/engine/model/content"
)

func TestDeclaredCommands(t *testing.T) {
	for line, want := range map[string]string{
		"sync --prune --select a b":                "",
		"--scope shop catalog --json sync --check": "",
		"figure explain abc-123 --by country":      "",
		"compare --app a --refresh --explain":      "",
		"figure trend abc-123 --refresh --wait 2h": "",
		"ls":                                 "kater ls is not a job",
		"sync status":                        `did not expect "status"`,
		"sync --prnue":                       `Did you mean "--prune"`,
		"sync --request-file r.json --prune": "--prune cannot go with --request-file",
		"compare --app a --left b":           "--left cannot go with --app",
		"catalog sync --apply --check":       "--apply cannot go with --check",
		"build && kater test":                "no shell",
	} {
		_, err := ParseCommand(strings.Fields(line))
		if got := fmt.Sprint(err); (err == nil) != (want == "") || !strings.Contains(got, want) {
			t.Errorf("%s gives %s", line, got)
		}
	}
}

func TestARequestFileDoesNotUndoADryRun(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "r.json"), []byte(`{"prune": true}`), 0o600); err != nil {
		t.Fatal(err)
	}
	declared, err := ParseCommand([]string{"sync", "--request-file", "r.json", "--dry-run"})
	if err != nil {
		t.Fatal(err)
	}
	options, err := declared.Command.(*SyncCommand).fromRequestFile(&Planner{Root: &content.Root{Dir: dir}, Run: &Run{}})
	if err != nil || options.Saves() || !options.Prune {
		t.Errorf("got %+v, %v", options, err)
	}
}

func TestAScheduledCheckScoresThePeriodThatItWasScheduledFor(t *testing.T) {
	due := time.Date(2026, 9, 28, 7, 0, 0, 0, time.UTC)
	request, err := CheckRequest{App: "a"}.parse((&Planner{Run: &Run{Due: due}}).now())
	if err != nil || !request.Now.Equal(due) {
		t.Errorf("got %+v, %v", request, err)
	}
}
