package page

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/kater/kater/engine/build"
	"github.com/kater/kater/engine/datasync"
	"github.com/kater/kater/engine/model/answer"
	"github.com/kater/kater/engine/model/project"
	"github.com/kater/kater/engine/runtime/joblog"
	"github.com/kater/kater/starter/session"
	"github.com/kater/kater/workflows/jobs"
)

// MostRows is how many of an answer's rows a page shows. It is also the most files of a sync's step, and objects of a build.
const MostRows = 1000

// Writer is any page.
type Writer interface{ Write(io.Writer) error }

// Rows is an answer's rows as their formats show them.
type Rows struct {
	Header []string
	Cells  [][]string
	// Numeric marks the columns that hold numbers, and Cut says that the answer has more rows.
	Numeric []bool
	Cut     bool
}

// RowsOf formats an answer.
func RowsOf(t *answer.Table) *Rows {
	shown := answer.Table{Columns: t.Columns, Rows: t.Rows[:min(len(t.Rows), MostRows)]}
	rows := &Rows{Cells: shown.Formatted(), Cut: len(t.Rows) > MostRows}
	for i, c := range t.Columns {
		rows.Header = append(rows.Header, cmp.Or(c.Label, c.Name))
		rows.Numeric = append(rows.Numeric, shown.Numeric(i))
	}
	return rows
}

// Job is a job's progress, or an answer that has no page of its own.
type Job struct {
	session.Outcome
	Log     []joblog.Event
	Rows    *Rows
	Steps   []Step
	Objects []Object
	Counts  map[project.Status]int
	// Savable says that the page may offer to save the sync that it previews.
	Savable bool
}

// Step is one step of a sync.
type Step struct {
	datasync.Step
	Name  string
	Files []File
	Left  int
}

// File is one file's change.
type File struct {
	datasync.Change
	Lines []DiffLine
}

// DiffLine is a line of a diff. Its Class is add, cut, hunk or empty.
type DiffLine struct{ Class, Text string }

// Object is how one object of a build ended.
type Object struct {
	build.Label
	project.Result
}

// Preview is the command of a sync that the web view can save.
const Preview = "kater sync --dry-run"

// ForOutcome returns the page of a job.
func ForOutcome(site Site, o session.Outcome, log []joblog.Event, listing Listing) Writer {
	j := Job{Outcome: o, Log: log[max(0, len(log)-200):]}
	switch {
	case o.Compare != nil:
		return ForComparison(site, o.Compare)
	case o.Check != nil && o.Check.Trend != nil:
		return ForTrend(site, o.Check)
	case o.Check != nil && o.Check.OneFigure:
		return ForExplanation(site, o.Check)
	case o.Check != nil && o.Check.Backtest != nil:
		return ForBacktest(site, o.Check)
	case o.Check != nil:
		p := ForCheck(site, o.Check, listing)
		if site.Live() && o.Check.Subject.Kind != "" {
			p.Body.Picker = NewPicker(o.Check, time.Now().UTC())
		}
		return p
	case o.Table != nil:
		j.Rows = RowsOf(o.Table)
	case o.Sync != nil:
		j.Savable = o.Sync.Status == datasync.Planned && o.Command == Preview
		for _, step := range o.Sync.Steps {
			j.Steps = append(j.Steps, stepOf(step))
		}
	case o.Build != nil:
		j.Counts = o.Build.Run.Counts()
		for i, result := range o.Build.Run.Results {
			j.Objects = append(j.Objects, Object{o.Build.Units[i], result})
		}
		slices.SortStableFunc(j.Objects, func(a, b Object) int { return b.Status.Gravity() - a.Status.Gravity() })
		j.Objects = j.Objects[:min(len(j.Objects), MostRows)]
	}
	titles := map[jobs.Kind]string{
		jobs.Sync: "Sync", jobs.Build: "Build", jobs.Show: "Query", jobs.Compare: "Comparison", jobs.Review: "Review", jobs.Check: "Check", jobs.Probe: "Connection test", jobs.Schedule: "Scheduled run",
	}
	return Page[Job]{site, "job", cmp.Or(titles[o.Kind], "Job"), "/jobs", j}
}

func stepOf(step datasync.Step) Step {
	s := Step{Step: step, Name: step.Step.Plural(), Left: max(0, len(step.Changes)-MostRows)}
	for _, change := range step.Changes[:len(step.Changes)-s.Left] {
		file := File{Change: change}
		_, hunks, _ := strings.Cut(change.Diff, "\n@@")
		for line := range strings.Lines("@@" + hunks) {
			if hunks != "" {
				file.Lines = append(file.Lines, DiffLine{map[byte]string{'+': "add", '-': "cut", '@': "hunk"}[line[0]], strings.TrimRight(line, "\r\n")})
			}
		}
		s.Files = append(s.Files, file)
	}
	return s
}
