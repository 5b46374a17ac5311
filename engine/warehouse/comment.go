package warehouse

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
