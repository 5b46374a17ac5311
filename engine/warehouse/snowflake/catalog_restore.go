package snowflake

import (
	"slices"
	"strings"

	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/engine/warehouse/catalogplan"
)

// Restore implements catalogplan.Restorer. It only attaches policies, which an apply has made and which outlive the table.
func (catalog) Restore(request catalogplan.Request, t catalogplan.Table, columns []warehouse.Column) string {
	s := &planner{Planner: catalogplan.NewPlanner(request, &catalogplan.State{})}
	own := &catalogplan.FoundTable{Table: warehouse.Table{Relation: t.Relation, Kind: "TABLE", Columns: columns}}
	rebuilt := &catalogplan.FoundTable{Table: warehouse.Table{Relation: catalogplan.Rebuilt, Kind: catalogplan.RebuiltKind}}
	references := "TABLE(" + s.Traits.Quote(rebuilt.Database) + ".INFORMATION_SCHEMA.POLICY_REFERENCES(REF_ENTITY_NAME => " +
		s.Traits.String(s.Traits.Relation(rebuilt.Relation)) + ", REF_ENTITY_DOMAIN => 'TABLE'))"
	var steps strings.Builder
	// The filter comes last in the list, and goes on first.
	for _, d := range slices.Backward(s.drafts(t, &move{table: own})) {
		place := "POLICY_KIND = 'ROW_ACCESS_POLICY'"
		if d.kind == maskingPolicy {
			place = "POLICY_KIND = 'MASKING_POLICY' AND TAG_NAME IS NULL AND REF_COLUMN_NAME = " + s.Traits.String(d.place())
		}
		attach := s.Aside(func() { s.attach(&move{table: rebuilt}, d.attachment) })
		steps.WriteString("  SELECT COUNT(*) INTO :attached FROM " + references + " WHERE " + place + ";\n")
		steps.WriteString("  IF (attached = 0) THEN\n    " + attach[0].SQL + ";\n  END IF;\n")
	}
	if steps.Len() == 0 {
		return ""
	}
	return "EXECUTE IMMEDIATE $$\nDECLARE\n  attached INTEGER;\nBEGIN\n" + steps.String() + "END;\n$$"
}
