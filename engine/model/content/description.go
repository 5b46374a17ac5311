package content

import (
	"strings"
	"unicode"
)

// CleanText returns a description as notes can hold it: with no blank space around it or at the end of a line.
func CleanText(text string) string {
	if !strings.ContainsAny(text, "\r\n\x00") {
		return strings.TrimSpace(text)
	}
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "").Replace(text), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRightFunc(line, unicode.IsSpace)
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// DescriptionNotes writes a description as notes, one for each of its lines.
func DescriptionNotes(description string) []string {
	var lines []string
	for line := range strings.Lines(CleanText(description)) {
		lines = append(lines, strings.TrimSpace("-- @description "+line))
	}
	return lines
}
