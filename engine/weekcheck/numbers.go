package weekcheck

import (
	"math"
	"strings"

	"github.com/kater/kater/engine/base/numfmt"
)

// This file writes changes as people read them.

func percent(share float64) string {
	return numfmt.Format{Style: numfmt.Percent, Places: 1}.Float(share)
}

// Relative returns a change as a share of where it began, whatever that one's sign. It is NaN on zero.
func Relative(from, to float64) float64 {
	if from == 0 {
		return math.NaN()
	}
	return (to - from) / math.Abs(from)
}

// Signed writes a change with its sign. A percentage changes by points.
func Signed(format numfmt.Format, change float64) string {
	text := format.Float(change)
	if format.Style == numfmt.Percent {
		text = strings.Replace(text, "%", " points", 1)
	}
	if change > 0 {
		return "+" + text
	}
	return text
}

// Move writes a change and its share, such as "+$120.00 (+4.1%)". It is "" when either value is missing.
func Move(format numfmt.Format, from, to float64) string {
	switch share := Relative(from, to); {
	case math.IsNaN(to - from):
		return ""
	case math.IsNaN(share) || from == to:
		return Signed(format, to-from)
	default:
		return Signed(format, to-from) + " (" + SignedShare(share) + ")"
	}
}

// SignedShare writes a relative change as a percentage with its sign.
func SignedShare(share float64) string {
	if share > 0 {
		return "+" + percent(share)
	}
	return percent(share)
}
