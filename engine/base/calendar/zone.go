package calendar

import (
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // zones work on a machine that has none installed
)

var zoneWord = regexp.MustCompile(`[A-Za-z]+`)

// Zone finds a time zone by its name. One that is all in one letter case is taken to be written as most are: Europe/Paris, US/Eastern, UTC.
// The machine's own zone, Local, is none: each worker would have another.
func Zone(name string) (zone *time.Location, found bool) {
	spellings := []string{name}
	if name == strings.ToLower(name) || name == strings.ToUpper(name) {
		titled := zoneWord.ReplaceAllStringFunc(strings.ToLower(name), func(word string) string {
			if strings.Contains(" us utc gmt cet eet wet est mst hst ", " "+word+" ") {
				return strings.ToUpper(word)
			}
			return strings.ToUpper(word[:1]) + word[1:]
		})
		spellings = []string{titled, name}
	}
	for _, spelling := range spellings {
		if zone, err := time.LoadLocation(spelling); err == nil {
			return zone, spelling != "Local"
		}
	}
	return nil, false
}
