package starter

import (
	"context"
	"fmt"
	"math"
	"os"
	"strings"
	"time"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/weekcheck"
	"github.com/kater/kater/starter/session"
	"github.com/kater/kater/starter/term"
	"github.com/kater/kater/workflows/jobs"
)

// The terminal tells of at most this many figures at length, and lists at most this many others.
const (
	mostTold   = 50
	mostListed = 500
)

func (c *cli) check(ctx context.Context, request session.CheckRequest) error {
	// A scheduled check scores the period that it was scheduled for, however late it runs.
	request.Now, _ = time.Parse(time.RFC3339, os.Getenv(jobs.ScheduledFor))
	sub, err := c.session.Check(ctx, request)
	if err != nil {
		return err
	}
	return c.run(ctx, sub)
}

func (c *cli) checkAnswer(ctx context.Context, job *session.Job, csv bool) error {
	collectLessOften()
	result, err := session.Answer[*weekcheck.Result](ctx, c.session, job)
	if err == nil {
		err = c.writePage(session.Outcome{Job: job, Check: result})
	}
	switch {
	case err != nil:
		return err
	case result.Trend != nil:
		err = c.printTrend(result, csv)
	case c.json:
		err = result.WriteJSON(c.Out, c.appURL)
	default:
		c.printCheck(result)
	}
	if err == nil {
		err = c.session.Seen(ctx, job)
	}
	if err == nil && len(result.Failures) > 0 {
		return exit(exitFailed)
	}
	return err
}

func (c *cli) printCheck(r *weekcheck.Result) {
	var told, listed []*weekcheck.Figure
	standing := 0
	for i := range r.Figures {
		f := &r.Figures[i]
		if r.StandsOut(f) {
			standing++
		}
		switch {
		case f.MovesWith != "":
		case r.StandsOut(f) && len(told) < mostTold:
			told = append(told, f)
		default:
			listed = append(listed, f)
		}
	}
	verb := "stand"
	if standing == 1 {
		verb = "stands"
	}
	c.printf("%s: the %s of %s against the %s of %s\n", r.Title, r.Grain, r.Grain.Format(r.After), r.Grain, r.Grain.Format(r.Before))
	switch {
	case !r.Unscored():
		c.printf("%d of %s %s out.\n", standing, diag.Count(len(r.Figures), "figure"), verb)
	case len(r.NoData) > 0:
		c.printf("No figure could be scored. To check earlier %ss, give the starts of two with --periods A,B.\n", r.Grain)
	default:
		c.printf("No figure could be scored.\n")
	}
	for _, warning := range r.AllWarnings() {
		c.printf("\n! %s\n", strings.ReplaceAll(warning, "\n", "\n  "))
	}
	for i, f := range told {
		c.tell(r, i+1, f)
	}
	if len(listed) > 0 {
		c.printf("\nThe other figures\n")
		c.list(r, listed)
	}
	c.printf("\nChecked at %s (job %s).\n", localTime(r.CheckedAt), r.Job)
	if !r.ReadAt.IsZero() {
		c.printf("Last read from the warehouse at %s.\n", localTime(r.ReadAt))
	}
}

func (c *cli) tell(r *weekcheck.Result, number int, f *weekcheck.Figure) {
	m := &r.Measures[f.Measure]
	format := m.Format(f.Row)
	c.printf("\n%d. %s   %s\n", number, term.Safe(m.Title(f.Row), ""), m.Query)
	c.printf("   %s\n", strings.TrimSpace(fmt.Sprintf("%s → %s   %s   %s", format.Float(f.Before), format.Float(f.After), weekcheck.Move(format, f.Before, f.After), r.Judgement(f))))
	for _, finding := range r.Findings(f) {
		if finding.Applies {
			c.printf("   - %s\n", term.Safe(finding.Sentence, ""))
		}
	}
	if f.Followers == 1 {
		c.printf("   1 more figure moves with it.\n")
	} else if f.Followers > 1 {
		c.printf("   %d more figures move with it.\n", f.Followers)
	}
	c.printf("   Series key: %s\n", f.Key)
}

func (c *cli) list(r *weekcheck.Result, figures []*weekcheck.Figure) {
	table := term.Table{Indent: "  ", Header: []string{"FIGURE", "BEFORE", "AFTER", "CHANGE", "", "QUERY", "SERIES KEY"}, Right: map[int]bool{1: true, 2: true, 3: true}}
	for _, f := range figures[:min(len(figures), mostListed)] {
		m, note, change := &r.Measures[f.Measure], "", ""
		if r.StandsOut(f) {
			note = "stands out"
		} else if f.New() {
			note = "new"
		}
		if share := weekcheck.Relative(f.Before, f.After); !math.IsNaN(share) {
			change = weekcheck.SignedShare(share)
		}
		table.Rows = append(table.Rows, []string{m.Title(f.Row), m.Format(f.Row).Float(f.Before), m.Format(f.Row).Float(f.After), change, note, m.Query, f.Key})
	}
	if table.Write(c.Out); len(figures) > mostListed {
		c.printf("  and %d more, which --json lists.\n", len(figures)-mostListed)
	}
}
