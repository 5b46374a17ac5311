package catalogplan

import (
	"github.com/kater/kater/engine/warehouse"
)

// Restorer is a Backend whose policies are lost when a table is made again.
type Restorer interface {
	// Restore returns the SQL that gives a new copy of a table the policies that an apply would, or "" if it has none.
	// The SQL names the table as Rebuilt and its kind as RebuiltKind. It leaves a table that still has its policies alone.
	Restore(request Request, t Table, columns []warehouse.Column) string
}

// Rebuilt stands for a table whose name only the tool that builds it knows. Every dialect quotes its parts.
var Rebuilt = warehouse.Relation{Database: "<rebuilt database>", Schema: "<rebuilt schema>", Table: "<rebuilt table>"}

// RebuiltKind stands for TABLE, VIEW or the like.
const RebuiltKind = "<rebuilt kind>"
