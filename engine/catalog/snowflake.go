package catalog

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/kater/kater/engine/compile"
	"github.com/kater/kater/engine/content"
	"github.com/kater/kater/engine/graph"
	"github.com/kater/kater/engine/warehouse"
)

type snowflake struct {
	*planner
	// tagNames holds the full names of the tags that exist.
	tagNames map[string]bool
	// bodies holds the body of each of kater's policies, and attached the policies on each table.
	bodies   map[warehouse.Relation]string
	attached map[warehouse.Relation][]attachment
}

// alter starts a statement about a table. Each kind has its own, but an external table's has no clause for metadata.
func (s *snowflake) alter(t *remoteTable) string {
	return "ALTER " + strings.TrimPrefix(t.Kind, "EXTERNAL ") + " " + s.traits.Relation(t.Relation)
}

// govern starts a statement about a table's policies or its columns' tags, which a materialized view takes through ALTER VIEW.
func (s *snowflake) govern(t *remoteTable) string {
	return strings.Replace(s.alter(t), "ALTER MATERIALIZED ", "ALTER ", 1)
}

func (s *snowflake) comment(t *remoteTable, table string, columns []Column) {
	if table != "" {
		s.change(t.Relation, "%s SET COMMENT = %s", s.alter(t), s.traits.String(table))
	}
	if len(columns) > 0 && t.Kind == "MATERIALIZED VIEW" {
		s.skip(t.Relation, "the columns of a materialized view take comments only when it is created")
	} else if len(columns) > 0 {
		s.change(t.Relation, "%s ALTER %s", s.alter(t), join(columns, func(c Column) string {
			return "COLUMN " + s.traits.Quote(c.Name) + " COMMENT " + s.traits.String(c.Description)
		}))
	}
}

// tagName returns how to spell the keys of an object's tags. A key is a tag's full name, or its name in catalog.schema or else beside the object.
func (s *snowflake) tagName(of warehouse.Relation) func(key string) string {
	return func(key string) string {
		tag := cmp.Or(s.Home, of.Parent())
		if p := graph.PathOf(key, s.traits.Flavor); len(p) == 3 {
			tag = warehouse.Relation{Database: s.traits.Stored(p[0]), Schema: s.traits.Stored(p[1]), Table: s.traits.Stored(p[2])}
		} else {
			tag.Table = s.traits.Fold(key)
		}
		return s.traits.Relation(tag)
	}
}

// createTags makes the tags that are missing. A key that gives a full name is someone else's tag, which must exist.
func (s *snowflake) createTags(of warehouse.Relation, written, set content.Tags) {
	for _, tag := range written {
		name := s.tagName(of)(tag.Key)
		if !s.tagNames[name] && len(graph.PathOf(tag.Key, s.traits.Flavor)) != 3 && slices.ContainsFunc(set, func(t content.Tag) bool { return t.Key == name }) {
			s.change(of, "CREATE TAG IF NOT EXISTS %s", name)
			s.tagNames[name] = true
		}
	}
}

// tagsAtOnce is the most tags that one statement may put on columns.
const tagsAtOnce = 100

func (s *snowflake) tags(t Table, have *remoteTable) {
	spell := s.tagName(t.Relation)
	set, unset := reconcile(respell(t.Tags, spell), have.tags[""], s.settings.TableTagMode, respellKeys(s.settings.ManagedTableTags, spell))
	if s.createTags(t.Relation, t.Tags, set); len(set) > 0 {
		s.change(t.Relation, "%s SET TAG %s", s.alter(have), s.assignments(set))
	}
	wanted, managed := map[string]content.Tags{}, respellKeys(s.settings.ManagedColumnTags, spell)
	for _, c := range t.Columns {
		wanted[c.Name] = c.Tags
	}
	var sets, unsets []string
	widest := 1
	for _, c := range have.Columns {
		set, unset := reconcile(respell(wanted[c.Name], spell), have.tags[c.Name], s.settings.ColumnTagMode, managed)
		if s.createTags(t.Relation, wanted[c.Name], set); len(set) > 0 {
			sets = append(sets, "COLUMN "+s.traits.Quote(c.Name)+" SET TAG "+s.assignments(set))
		}
		if widest = max(widest, len(set), len(unset)); len(unset) > 0 {
			unsets = append(unsets, "COLUMN "+s.traits.Quote(c.Name)+" UNSET TAG "+strings.Join(unset, ", "))
		}
	}
	most := max(1, tagsAtOnce/widest)
	if strings.HasSuffix(have.Kind, "VIEW") {
		most = 1 // ALTER VIEW tags one column at a time
	}
	// A tag can carry a mask, so the new ones go on before the old ones come off.
	for _, clauses := range [][]string{sets, unsets} {
		for together := range slices.Chunk(clauses, most) {
			s.change(t.Relation, "%s MODIFY %s", s.govern(have), strings.Join(together, ", "))
		}
	}
	if len(unset) > 0 {
		s.change(t.Relation, "%s UNSET TAG %s", s.alter(have), strings.Join(unset, ", "))
	}
}

// The properties that SHOW TABLES reports. Any other could only be read one table at a time.
const (
	retention = "DATA_RETENTION_TIME_IN_DAYS"
	tracking  = "CHANGE_TRACKING"
	evolution = "ENABLE_SCHEMA_EVOLUTION"
)

func propertiesOf(row warehouse.Row) content.Tags {
	return content.Tags{
		{Key: retention, Value: row.Get("retention_time")},
		{Key: tracking, Value: strconv.FormatBool(row.Get("change_tracking") == "ON")},
		{Key: evolution, Value: strconv.FormatBool(row.Get("enable_schema_evolution") == "Y")},
	}
}

func (s *snowflake) properties(t Table, have *remoteTable) {
	var want content.Tags
	for _, pair := range respell(t.Properties, strings.ToUpper) {
		days, notWhole := strconv.ParseUint(pair.Value, 10, 8)
		on, notSwitch := strconv.ParseBool(pair.Value)
		switch {
		case have.Kind != "TABLE":
			s.skip(t.Relation, "%s: kater sets properties on plain tables only", pair.Key)
		case pair.Key == retention && notWhole == nil:
			want = append(want, content.Tag{Key: pair.Key, Value: strconv.FormatUint(days, 10)})
		case (pair.Key == tracking || pair.Key == evolution) && notSwitch == nil:
			want = append(want, content.Tag{Key: pair.Key, Value: strconv.FormatBool(on)})
		default:
			s.skip(t.Relation, "%s = %s: on Snowflake, the properties are %s (a number), and %s and %s (true or false)", pair.Key, pair.Value, retention, tracking, evolution)
		}
	}
	set, unset := reconcile(want, have.properties, s.settings.TablePropertyMode, respellKeys(s.settings.ManagedTableProperties, strings.ToUpper))
	if len(set) > 0 {
		s.change(t.Relation, "%s SET %s", s.alter(have), join(set, func(pair content.Tag) string { return pair.Key + " = " + pair.Value }))
	}
	// Only a switch that is on has surely been set. SHOW does not tell a table's own retention from its schema's.
	unset = slices.DeleteFunc(unset, func(key string) bool { return !slices.Contains(have.properties, content.Tag{Key: key, Value: "true"}) })
	if len(unset) > 0 && have.Kind == "TABLE" {
		s.change(t.Relation, "%s UNSET %s", s.alter(have), strings.Join(unset, ", "))
	}
}

func (s *snowflake) refusesKey(have *remoteTable, _ Key) string {
	if have.Kind != "TABLE" || have.View {
		return "Snowflake adds keys to plain tables only"
	}
	return ""
}

func (s *snowflake) function(f Function) {
	runs := "LANGUAGE SQL"
	if f.Language == "python" {
		runs = "LANGUAGE PYTHON RUNTIME_VERSION = " + s.traits.String(cmp.Or(f.RuntimeVersion, "3.12"))
		if len(f.Packages) > 0 {
			runs += " PACKAGES = (" + join(f.Packages, s.traits.String) + ")"
		}
		runs += " HANDLER = " + s.traits.String(f.Handler)
	}
	if comment, replace := s.replacesFunction(f, "FUNCTION", runs, f.Body); replace {
		s.change(f.Relation, "CREATE OR REPLACE FUNCTION %s%s COPY GRANTS RETURNS %s %s COMMENT = %s AS %s",
			s.traits.Relation(f.Relation), s.arguments(f), f.Returns, runs, s.traits.String(comment), s.traits.String(f.Body))
	}
}

// metricView makes a semantic view over one view of the model's rows, so that its joins and filters are the ones that kater runs.
func (s *snowflake) metricView(v MetricView) {
	for _, f := range v.Unfit {
		s.skip(v.Relation, "the measure %s: %s", f.Name, f.SQL)
	}
	rows := v.Relation
	rows.Table += "__ROWS"
	comment := s.stamp("The rows of "+v.Table+".", "", v.Rows)
	if have, free := s.claim(rows, "VIEW"); free && !have.has(comment) {
		s.change(rows, "CREATE OR REPLACE VIEW %s COPY GRANTS COMMENT = %s AS\n%s", s.traits.Relation(rows), s.traits.String(comment), v.Rows)
	}
	field := func(f compile.ViewField) string {
		sql := "r." + s.traits.Word(f.Name) + " AS " + f.SQL
		if f.Description != "" {
			sql += " COMMENT = " + s.traits.String(f.Description)
		}
		return sql
	}
	definition, tagged, tags := "TABLES (r AS "+s.traits.Relation(rows)+")\nDIMENSIONS ("+join(v.Dimensions, field)+")", "", respell(v.Tags, s.tagName(v.Relation))
	if len(v.Measures) > 0 {
		definition += "\nMETRICS (" + join(v.Measures, field) + ")"
	}
	if len(tags) > 0 {
		tagged = " WITH TAG (" + s.assignments(tags) + ")"
	}
	comment = s.stamp(v.Description, "", v.Rows, definition, tagged)
	if have, free := s.claim(v.Relation, "SEMANTIC VIEW"); free && !have.has(comment) {
		s.createTags(v.Relation, v.Tags, tags)
		s.change(v.Relation, "CREATE OR REPLACE SEMANTIC VIEW %s\n%s\nCOMMENT = %s%s COPY GRANTS", s.traits.Relation(v.Relation), definition, s.traits.String(comment), tagged)
		s.plan.guards = append(s.plan.guards, v.Guards...)
	}
}
