package review

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/compare"
	"github.com/kater/kater/engine/model/rowdiff"
	"github.com/kater/kater/engine/warehouse"
)

// Limits that keep a comment within GitHub's 65,536 characters.
const (
	shownRows    = 10
	shownChanges = 50
	longestText  = 400
	sectionBytes = 24_000
)

// Comment writes the answer as Markdown: the figures that moved, then what broke, then what changed.
func (r *Result) Comment() string {
	var figures, broken, changes []string
	for _, pair := range r.moved() {
		figures = append(figures, movedFigures(pair))
	}
	for _, b := range r.Broken {
		broken = append(broken, "- **"+escape(b.Object)+"**: "+escape(strings.Join(append([]string{b.Message}, b.Details...), " "))+"\n")
	}
	for _, model := range r.Models {
		changes = append(changes, "- "+escape(model)+": built by dbt\n")
	}
	for _, change := range r.Changes {
		changes = append(changes, "- "+escape(describe(change))+"\n")
	}
	return fmt.Sprintf("## kater review %s: %s\n", r.Status, r.Headline()) +
		section("Figures that moved", figures, len(figures)) + section("What broke", broken, len(broken)) + section("What changed", changes, shownChanges) +
		fmt.Sprintf("\nCompared %s and ran %s. Before is %s, and after is %s.\n",
			diag.Count(len(r.Pairs), "query"), diag.Count(r.Tests, "test"), escape(r.State), escape(r.after()))
}

// FailureComment is the comment of a review that could not be made.
func FailureComment(err error) string {
	return "## kater review failed: nothing was compared\n\n" + escape(err.Error()) + "\n"
}

func section(heading string, items []string, most int) string {
	if len(items) == 0 {
		return ""
	}
	var out strings.Builder
	for i, item := range items {
		if i == most || out.Len()+len(item) > sectionBytes {
			fmt.Fprintf(&out, "\nAnd %d more, which `--json` lists.\n", len(items)-i)
			break
		}
		out.WriteString(item)
	}
	return "\n### " + heading + "\n\n" + strings.TrimRight(out.String(), "\n") + "\n"
}

func movedFigures(pair compare.PairResult) string {
	var out strings.Builder
	out.WriteString("**" + escape(pair.Name) + "**")
	if pair.Verdict == compare.OnlyLeft {
		out.WriteString(" was removed.")
	}
	if len(pair.LeftOnly) > 0 {
		out.WriteString(" lost " + escape(strings.Join(pair.LeftOnly, ", ")) + ".")
	}
	if len(pair.Incomparable) > 0 {
		out.WriteString(" has another type for " + escape(strings.Join(pair.Incomparable, ", ")) + ".")
	}
	out.WriteString("\n\n")
	if len(pair.Differences) == 0 {
		return out.String()
	}
	out.WriteString("| Row | Figure | Before | After | Change |\n|---|---|--:|--:|--:|\n")
	shown := pair.Differences[:min(len(pair.Differences), shownRows)]
	for _, d := range shown {
		d.Left, d.Right = rounded(d.Left), rounded(d.Right)
		before, after := d.Sides()
		fmt.Fprintf(&out, "| %s | %s | %s | %s | %s |\n", escape(cmp.Or(d.Key.String(), "total")), escape(d.Column), escape(before), escape(after), percent(d))
	}
	if more := int(pair.Count) - len(shown); more > 0 {
		fmt.Fprintf(&out, "\nAnd %s.\n", diag.Count(more, "more difference"))
	}
	return out.String() + "\n"
}

// rounded drops the noise from the end of a float. Two that a comparison tells apart differ long before that.
func rounded(v warehouse.Value) warehouse.Value {
	if v.Kind == warehouse.Float {
		v.Float, _ = strconv.ParseFloat(strconv.FormatFloat(v.Float, 'g', 14, 64), 64) // it was just written as a float
	}
	return v
}

// percent gives a number's change, or "" for any other difference.
func percent(d compare.Difference) string {
	if d.Kind != rowdiff.Value || !d.Left.Numeric() || !d.Right.Numeric() {
		return ""
	}
	before := d.Left.Number()
	change := 100 * (d.Right.Number() - before) / math.Abs(before)
	if math.IsNaN(change) || math.IsInf(change, 0) {
		return ""
	}
	return fmt.Sprintf("%+.2f%%", change)
}

// escape keeps a name or a value from being read as Markdown, as HTML or as a mention.
func escape(text string) string {
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > longestText {
		runes = append(runes[:longestText], '…')
	}
	inWord := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	var out strings.Builder
	for i, r := range runes {
		switch {
		case r == '_' && inWord(i-1) && inWord(i+1):
			out.WriteRune(r)
		case r == '@':
			out.WriteString("@&#8203;")
		case strings.ContainsRune("\\`*_[]<>|&~$#", r):
			out.WriteString(`\` + string(r))
		case !unicode.IsControl(r):
			out.WriteRune(r)
		}
	}
	return out.String()
}
