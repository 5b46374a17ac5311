package content

import (
	"strings"

	"github.com/kater/kater/engine/warehouse"
)

// DescriptionNotes writes a description as notes, one for each of its lines.
func DescriptionNotes(description string) []string {
	var lines []string
	for line := range strings.Lines(warehouse.CleanText(description)) {
		lines = append(lines, strings.TrimSpace("-- @description "+line))
	}
	return lines
}
