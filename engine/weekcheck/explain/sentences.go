package explain

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/base/numfmt"
)

// This file words an explanation.

// PooledName stands for the values of a dimension that were taken as one.
const PooledName = "(other values)"

// mostNamed is how many parts of a cause its sentence lists.
const mostNamed = 4

// Name returns the condition's value for people.
func (c Condition) Name() string {
	if c.Pooled {
		return PooledName
	}
	return cmp.Or(c.Value.String(), `""`)
}

// Name names a slice, such as "country FR, device ios".
func (s Slice) Name() string {
	names := make([]string, len(s.Where))
	for i, c := range s.Where {
		names[i] = c.Field + " " + c.Name()
	}
	return strings.Join(names, ", ")
}

// Last returns the condition that a part adds to its slice.
func (s Slice) Last() Condition { return s.Where[len(s.Where)-1] }

// Label names a factor, such as "mix of plan".
func (f Factor) Label() string {
	switch f.Kind {
	case Mix:
		return "mix of " + f.Name
	case Rate:
		return "rate within each " + f.Name
	}
	return f.Name
}

// mostShare is how many times the move an effect may be. Past it, the move is too small to measure anything by.
const mostShare = 3

// Percent writes an effect's share of the move. It is "" when that says nothing.
func (e *Explanation) Percent(effect float64) string {
	share := e.Share(effect)
	if !(math.Abs(share) <= mostShare) {
		return ""
	}
	return numfmt.Format{Style: numfmt.Percent}.Float(share)
}

// Sentence says in one sentence why the figure moved.
func (e *Explanation) Sentence(format numfmt.Format) string {
	switch {
	case e.General != nil:
		return e.generalMove(format) + e.mainCause(format) + e.otherCauses() + "."
	case len(e.Causes) > 0:
		return e.mainCause(format) + e.otherCauses() + "."
	case e.Obstacle != "" && len(e.Terms) > 0:
		term := slices.MaxFunc(e.Terms, func(a, b Factor) int { return cmp.Compare(e.Share(a.Effect), e.Share(b.Effect)) })
		return "Of its terms, " + term.Name + " " + e.part(term.Effect) + "."
	case e.Obstacle != "":
		return e.Obstacle
	case len(e.Spread) > 0 && e.isMostlyMix():
		return "No one slice stands apart, but a shift in the " + e.MixAndRate[0].Label() + " " + e.part(e.MixAndRate[0].Effect) + "."
	case !e.Even:
		return "No slice of " + list(e.Searched, "or") + " moved apart from the rest by more than its own noise."
	case len(e.Spread) > 0:
		return "The " + e.way() + " is spread evenly over " + names(e.Spread) + "."
	}
	return "The " + e.way() + " is spread evenly: no slice of " + list(e.Searched, "or") + " stands apart."
}

func (e *Explanation) isMostlyMix() bool {
	return len(e.MixAndRate) > 0 && e.Share(e.MixAndRate[0].Effect) > 0.5
}

// generalMove words the move outside the causes, and leads up to the first of them.
func (e *Explanation) generalMove(format numfmt.Format) string {
	g, lead := e.General, "the exception is "
	if len(e.Causes) > 1 {
		lead = "the exceptions are "
	}
	return fmt.Sprintf("The %s is general (the other slices have %s against an expected %s, which %s), and %s",
		e.way(), format.Float(g.Actual), format.Float(g.Expected), e.part(g.Effect), lead)
}

// otherCauses names the causes after the first.
func (e *Explanation) otherCauses() (text string) {
	for _, c := range e.Causes[1:] {
		text += "; " + c.Name() + " " + e.part(c.Effect)
	}
	return text
}

// mainCause words the first cause.
func (e *Explanation) mainCause(format numfmt.Format) string {
	c := e.Causes[0]
	values := fmt.Sprintf("%s against an expected %s", format.Float(c.Actual), format.Float(c.Expected))
	switch {
	case c.Weight != nil && math.IsNaN(c.Actual):
		values = fmt.Sprintf("none of %s against an expected %s", c.Weight.Of, weightOf(c.Weight.Expected))
	case c.Weight != nil:
		values = fmt.Sprintf("%s of %s against an expected %s, at %s", weightOf(c.Weight.Actual), c.Weight.Of, weightOf(c.Weight.Expected), format.Float(c.Actual))
	case math.IsNaN(c.Actual):
		values = "no value against an expected " + format.Float(c.Expected)
	case math.IsNaN(c.Expected):
		values = format.Float(c.Actual) + ", and it is new"
	}
	text := c.Name() + ": " + values + ", which " + e.part(c.Effect)
	if len(e.Causes) == 1 && len(c.Parts) <= mostNamed && c.isInEveryPart() {
		text += ", in " + names(c.Parts)
	}
	return text
}

// isInEveryPart reports whether a cause has parts, and each moved the same way.
func (c Cause) isInEveryPart() bool {
	return len(c.Parts) > 0 && !slices.ContainsFunc(c.Parts, func(part Slice) bool { return part.Effect*c.Effect <= 0 })
}

func weightOf(share float64) string {
	return numfmt.Format{Style: numfmt.Percent, Places: 1}.Float(share)
}

// part says what an effect is of the move, as in "is 92% of the fall".
func (e *Explanation) part(effect float64) string {
	switch {
	case e.Percent(effect) == "":
		return "is offset by other moves"
	case e.Share(effect) < 0:
		return "goes against the " + e.way() + ", by " + e.Percent(-effect) + " of it"
	}
	return "is " + e.Percent(effect) + " of the " + e.way()
}

func (e *Explanation) way() string {
	if e.Move() < 0 {
		return "fall"
	}
	return "rise"
}

// names lists the values that some parts of a slice have, after their dimension.
func names(parts []Slice) string {
	values := make([]string, len(parts))
	for i, part := range parts {
		values[i] = part.Last().Name()
	}
	return diag.Count(len(parts), "value") + " of " + parts[0].Last().Field + ": " + list(values, "and")
}

func list(words []string, joiner string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " " + joiner + " " + words[len(words)-1]
}

// Scope says what was searched, and what was not.
func (e *Explanation) Scope() (sentences []string) {
	if e.Obstacle != "" && len(e.Terms) > 0 {
		sentences = append(sentences, e.Obstacle)
	}
	if len(e.Searched) > 0 {
		sentences = append(sentences, "Searched: "+strings.Join(e.Searched, ", ")+".")
	}
	if len(e.Pooled) > 0 {
		sentences = append(sentences, "The small values of "+list(e.Pooled, "and")+" were taken as one.")
	}
	var left []string
	for _, l := range e.LeftOut {
		left = append(left, l.Field+" ("+l.Reason+")")
	}
	if len(left) > 0 {
		sentences = append(sentences, "Left out, unless --by names them: "+strings.Join(left, ", ")+".")
	}
	return sentences
}
