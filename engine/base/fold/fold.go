// Package fold finds the words that people type, in any letter case.
package fold

import (
	"slices"
	"strings"
)

// Has reports whether a list holds a word.
func Has(list []string, word string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(item, word) })
}
