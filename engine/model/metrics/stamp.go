package metrics

import (
	"regexp"
	"strings"

	"github.com/kater/kater/engine/model/content"
)

// A file's first line holds the checksum of the rest. While they agree nobody has edited the file, and sync may replace it.

const stampText = "kater dbt sync keeps this file in step with dbt until you edit it. "

var stampLine = regexp.MustCompile(`^\x{feff}?(?:--|#) ` + regexp.QuoteMeta(stampText) + `\[([0-9a-f]{12})\]\r?\n`)

func checksum(body string) string { return content.Checksum(body)[:12] }

func stamp(path, body string) string {
	comment := "--"
	if strings.HasSuffix(path, content.AppFile) {
		comment = "#"
	}
	return comment + " " + stampText + "[" + checksum(body) + "]\n" + body
}

// unstamp returns a file's checksum and the text after it. The checksum is "" for a file that sync did not write.
func unstamp(text string) (sum, body string) {
	match := stampLine.FindStringSubmatch(text)
	if match == nil {
		return "", text
	}
	return match[1], text[len(match[0]):]
}

// IsKept reports whether a file is as sync wrote it.
func IsKept(text string) bool {
	sum, body := unstamp(text)
	return sum != "" && sum == checksum(body)
}

// Restamp returns a kept file after a change of sync's own, such as a rename, so that it stays kept.
func Restamp(path, text string) string {
	_, body := unstamp(text)
	return stamp(path, body)
}
