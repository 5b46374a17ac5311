package catalog

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/kater/kater/engine/model/compile"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/warehouse"
)

type snowflake struct {
	*planner
	// tagNames holds the full names of the tags that exist.
	tagNames map[string]bool
	retagged map[warehouse.Relation]retagging
	// definitions holds kater's policies, and attached all the policies on each table.
	definitions map[warehouse.Relation]definition
	attached    map[warehouse.Relation][]attachment
	// functionBodies holds the old and new bodies of kater's SQL functions by firstWord, and lookUps the answers of blindLookUps.
	functionBodies, lookUps map[string][]string
	// viewTexts holds the SQL of views by full name. That of a secure view may be hidden.
	viewTexts map[string]string
	// What the plan has done so far: the functions that it replaces, the policies that it has seen to, and the shutters that it makes.
	replaced []warehouse.Relation
	created  map[warehouse.Relation]bool
	shutters []object
}

// definition is a policy as DESCRIBE gives it.
type definition struct{ signature, body string }

func newSnowflake(p *planner) *snowflake {
	return &snowflake{
		planner: p, tagNames: map[string]bool{}, retagged: map[warehouse.Relation]retagging{},
		definitions: map[warehouse.Relation]definition{}, attached: map[warehouse.Relation][]attachment{},
		functionBodies: map[string][]string{}, lookUps: map[string][]string{}, viewTexts: map[string]string{}, created: map[warehouse.Relation]bool{},
	}
}

// alter starts a statement about a table. Each kind has its own.
func (s *snowflake) alter(t *remoteTable) string {
	return "ALTER " + t.Kind + " " + s.traits.Relation(t.Relation)
}

// govern starts a statement about tags or policies, which a materialized view takes as a view, and an external table as a table.
func (s *snowflake) govern(t *remoteTable) string {
	return "ALTER " + strings.TrimPrefix(strings.TrimPrefix(t.Kind, "MATERIALIZED "), "EXTERNAL ") + " " + s.traits.Relation(t.Relation)
}

func (s *snowflake) comment(t *remoteTable, table string, columns []Column) {
	if t.Kind == "EXTERNAL TABLE" && (table != "" || len(columns) > 0) {
		s.skip(t.Relation, "Snowflake documents comments on an external table only when it is created")
		return
	}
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
	set, unset := reconcile(want, have.properties, strings.ToUpper, s.settings.TablePropertyMode, s.settings.ManagedTableProperties)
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
	// The comment stands between these two.
	var language, handler string
	if f.Language == "python" {
		language = " LANGUAGE PYTHON RUNTIME_VERSION = " + s.traits.String(cmp.Or(f.RuntimeVersion, "3.12"))
		if len(f.Packages) > 0 {
			handler = " PACKAGES = (" + join(f.Packages, s.traits.String) + ")"
		}
		handler += " HANDLER = " + s.traits.String(f.Handler)
	}
	if comment, replace := s.replacesFunction(f, "FUNCTION", language, handler, f.Body); replace {
		s.change(f.Relation, "CREATE OR REPLACE FUNCTION %s%s COPY GRANTS RETURNS %s%s COMMENT = %s%s AS %s",
			s.traits.Relation(f.Relation), s.arguments(f), f.Returns, language, s.traits.String(comment), handler, s.traits.String(f.Body))
		s.replaced = append(s.replaced, f.Relation)
		s.noteBody(f.Relation, string(f.Language), f.Body)
	}
}

// noteBody keeps a function's body, unless it is in Python, which cannot read a table.
func (s *snowflake) noteBody(f warehouse.Relation, language, body string) {
	if name := firstWord(f.Table); !strings.EqualFold(language, "python") {
		s.functionBodies[name] = append(s.functionBodies[name], body)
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
	definition := "TABLES (r AS " + s.traits.Relation(rows) + ")\nDIMENSIONS (" + join(v.Dimensions, field) + ")"
	tagged, tags := "", s.fitting(v.Relation, respell(v.Tags, s.tagName(v.Relation)))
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
