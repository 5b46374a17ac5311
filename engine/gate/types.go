package gate

import (
	"strings"

	"github.com/kater/kater/engine/base/fold"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/warehouse"
)

// widens reports whether a column's new type holds every value of its old one, as the same kind of value.
// Learning a type that was unknown takes nothing back.
func widens(old, now *warehouse.Type) bool {
	scalar := old.Class.Quantity() || old.Class.Temporal() || old.Class.Textual() || old.Class == warehouse.ClassBoolean
	switch {
	case old.Name == content.UnknownType:
		return true
	case !scalar, old.Zoned != now.Zoned, now.Unsigned && !old.Unsigned, now.Class == warehouse.ClassEnum:
		return false
	case old.Class != now.Class && !(old.Class.Textual() && now.Class == warehouse.ClassText):
		return false
	case old.Class == warehouse.ClassDecimal && (old.Size == 0 || now.Size == 0):
		return now.Size == 0
	}
	return now.Digits >= old.Digits && now.Scale >= old.Scale
}

// surelyUnlike reports whether two expressions are both known to hold different kinds of value.
func surelyUnlike(a, b warehouse.Class) bool {
	known := func(c warehouse.Class) bool { return c != warehouse.ClassUnknown && c != warehouse.ClassNull }
	return known(a) && known(b) && !a.Like(b)
}

// namesType reports whether a list has a column's type, with or without its size, or the type that it stands for.
func namesType(names []string, written string, t *warehouse.Type) bool {
	unsized, _, _ := strings.Cut(written, "(")
	isArray := t.Class == warehouse.ClassArray
	return fold.Has(names, written) || fold.Has(names, strings.TrimSpace(unsized)) || !isArray && fold.Has(names, t.Name)
}
