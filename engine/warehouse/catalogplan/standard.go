package catalogplan

import "github.com/kater/kater/engine/warehouse"

// Standard has the steps of a warehouse that takes COMMENT ON and has no tags.
type Standard struct {
	*Planner
	// Product is the warehouse's name in a message.
	Product string
}

// PlanComments implements Steps.
func (s Standard) PlanComments(t *FoundTable, table string, columns []Column) {
	if table != "" {
		s.Change(t.Relation, "COMMENT ON %s %s IS %s", t.Kind, s.Traits.Relation(t.Relation), s.Traits.String(table))
	}
	for _, c := range columns {
		s.CommentColumn(t.Relation, s.Traits.Quote(c.Name), c.Description)
	}
}

// CommentColumn describes a column, whose name is given as SQL.
func (s Standard) CommentColumn(r warehouse.Relation, quoted, description string) {
	s.Change(r, "COMMENT ON COLUMN %s.%s IS %s", s.Traits.Relation(r), quoted, s.Traits.String(description))
}

// PlanTags implements Steps.
func (s Standard) PlanTags(t Table, _ *FoundTable) {
	if t.Tagged() {
		s.Skip(t.Relation, "%s has no tags", s.Product)
	}
}

// ViewComment returns the comment of a view of a model's rows, and reports what such a view leaves out.
func (s Standard) ViewComment(v MetricView) string {
	if len(v.Tags) > 0 {
		s.Skip(v.Relation, "%s has no tags", s.Product)
	}
	definition := []string{v.Rows}
	for _, f := range v.Dimensions {
		definition = append(definition, f.Description)
	}
	return s.Stamp(v.Description, "", definition...)
}

// CommentDimensions describes the columns of a new view.
func (s Standard) CommentDimensions(v MetricView) {
	for _, f := range v.Dimensions {
		if f.Description != "" {
			s.CommentColumn(v.Relation, s.Traits.Word(f.Name), f.Description)
		}
	}
}
