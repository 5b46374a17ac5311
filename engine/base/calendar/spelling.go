package calendar

import "time"

var dayLayouts = []string{
	"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2 Jan 2006", "2 January 2006", "2-Jan-2006",
	"Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "January 2 2006",
}

// ParseDay reads a day with no time, in any spelling that has one meaning. It comes back at midnight UTC.
func ParseDay(text string) (day time.Time, ok bool) {
	for _, layout := range dayLayouts {
		if day, err := time.Parse(layout, text); err == nil {
			return day, true
		}
	}
	return day, false
}
