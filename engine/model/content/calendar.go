package content

import (
	"cmp"
	"time"

	"github.com/kater/kater/engine/base/calendar"
	"github.com/kater/kater/engine/base/holidays"
	"github.com/kater/kater/engine/base/yamlfile"
)

// This file reads the keys of connection.yaml that say what a day, a week and a year are.

// Calendar holds what the business's calendar has besides its time zone.
type Calendar struct {
	// WeekStart names a day of the week, and FiscalYearStart a month.
	WeekStart       yamlfile.Word `yaml:"week_start,omitempty"`
	FiscalYearStart yamlfile.Word `yaml:"fiscal_year_start,omitempty"`
	// Holidays lists the countries whose public holidays move the figures, by ISO code.
	Holidays yamlfile.Strings `yaml:"holidays,omitempty"`
}

// Periods returns where the connection's weeks and years start.
func (c *Connection) Periods() calendar.Periods {
	periods, _ := c.Calendar.periods() // ParseConnection has checked them
	return periods
}

func (c Calendar) periods() (calendar.Periods, error) {
	return calendar.ParsePeriods(string(c.WeekStart), string(c.FiscalYearStart))
}

func (c *Connection) readClock() (err error) {
	if c.Zone, err = c.zoneAt("timezone", c.Timezone); err != nil {
		return err
	}
	stored, err := c.zoneAt("timestamps", cmp.Or(c.Timestamps, c.Timezone))
	if err != nil {
		return err
	}
	if stored.String() != c.Zone.String() {
		c.StoredZone = stored.String()
	}
	if _, err := c.Calendar.periods(); err != nil {
		return c.Faultf("calendar", "%v", err)
	}
	if _, err := holidays.Of(c.Calendar.Holidays); err != nil {
		return c.Faultf("calendar", "%v", err)
	}
	return nil
}

func (c *Connection) zoneAt(key, text string) (*time.Location, error) {
	name, err := c.expand(key, text)
	if err != nil {
		return nil, err
	}
	zone, found := calendar.Zone(name)
	if !found {
		return nil, c.Faultf(key, "%q is not a time zone. Use a name such as UTC or Europe/Paris", name)
	}
	return zone, nil
}
