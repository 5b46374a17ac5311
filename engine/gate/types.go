package gate

import (
	"strings"

	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/warehouse"
)

// widens reports whether a column's new type holds every value of its old one, as the same kind of value.
// Learning a type that was unknown takes nothing back.
func widens(before, after string) bool {
	old, now := warehouse.ParseType(before), warehouse.ParseType(after)
	switch {
	case old.Name == content.UnknownType:
		return true
	case old.Class != now.Class || old.Class == warehouse.ClassOther || old.Zoned != now.Zoned:
		return false
	case old.Class == warehouse.ClassDecimal && (old.Size == 0 || now.Size == 0):
		return now.Size == 0
	case strings.HasPrefix(old.Name, "U") != strings.HasPrefix(now.Name, "U") && strings.HasPrefix(now.Name, "U"), now.Name == "ENUM":
		return false
	}
	return now.Digits >= old.Digits && now.Scale >= old.Scale
}
