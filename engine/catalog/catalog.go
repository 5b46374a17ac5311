// Package catalog writes what the files say back to the warehouse's own catalog. Gather reads the files into a Wanted,
// Compare reads the warehouse and plans the SQL that would close the gap, and Pull goes the other way. It needs no driver.
package catalog

import (
	"slices"
	"strings"

	"github.com/kater/kater/engine/model/compile"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/warehouse"
)

// Resource is a part of the catalog.
type Resource string

// The resources.
const (
	Functions   Resource = "function"
	Tables      Resource = "table"
	MetricViews Resource = "metric_view"
	Policies    Resource = "policy"
)

// Resources lists them in the order in which they are applied.
var Resources = []Resource{Functions, Tables, MetricViews, Policies}

// Wanted is what the files ask of the catalog.
type Wanted struct {
	// Owner is in the stamp of each object that is made, so that two projects leave each other's alone.
	Owner string
	// Home is catalog.schema, or the zero Relation.
	Home warehouse.Relation
	// Complete lists the resources of which nothing was left out, so that what kater made and the files lack is removed.
	Complete  []Resource
	Tables    []Table
	Functions []Function
	Views     []MetricView
	// Reaches holds the policies that could fall on what has not been synced yet.
	Reaches []Reach
}

// Table is a DB dataset.
type Table struct {
	warehouse.Relation
	// Dataset is the DB dataset's name, and Marks the tags that table_tags sees.
	Dataset string
	Marks   content.Tags
	// Describe and Protect say whether its metadata and its policies are to be synced.
	Describe, Protect bool
	Description       string
	Tags, Properties  content.Tags
	// Columns holds those that have a description or a tag.
	Columns        []Column
	Keys           []Key
	Filters, Masks []Rule
}

func (t Table) tagged() bool {
	return len(t.Tags) > 0 || slices.ContainsFunc(t.Columns, func(c Column) bool { return len(c.Tags) > 0 })
}

// guarded reports whether the table is to get policies.
func (t Table) guarded() bool { return t.Protect && len(t.rules()) > 0 }

func (t Table) rules() []Rule { return slices.Concat(t.Filters, t.Masks) }

// Column is a column's metadata.
type Column struct {
	Name, Description string
	Tags              content.Tags
}

// Key is a primary key, or a foreign key when it has a Target.
type Key struct {
	Columns    []string
	Target     warehouse.Relation
	References []string
}

func (k Key) foreign() bool { return k.Target.Table != "" }

// Rule is a policy as it falls on one table.
type Rule struct {
	Name, Description string
	For, Except       []string
	// Column is the column that a mask covers.
	Column string
	// Text is the policy's SQL, which has one of the columns in Reads between each two pieces.
	Text, Reads []string
}

// sql writes the rule's SQL, with name writing each column.
func (r Rule) sql(name func(column string) string) string {
	out := r.Text[0]
	for i, column := range r.Reads {
		out += name(column) + r.Text[i+1]
	}
	return out
}

// exemption writes the condition under which the rule leaves a session alone, or "". isRole writes the test for one role.
func (r Rule) exemption(isRole func(role string) string) string {
	var conditions, bound []string
	for _, role := range r.Except {
		conditions = append(conditions, isRole(role))
	}
	for _, role := range r.For {
		bound = append(bound, isRole(role))
	}
	if len(bound) > 0 {
		conditions = append(conditions, "NOT ("+strings.Join(bound, " OR ")+")")
	}
	return strings.Join(conditions, " OR ")
}

// Function is a function. Its name is the Relation's Table.
type Function struct {
	warehouse.Relation
	Signature
	Description, Body string
}

// MetricView is a semantic model that asks for a view.
type MetricView struct {
	warehouse.Relation
	compile.View
	Description string
	Tags        content.Tags
}

// Status sums a result up.
type Status string

// The statuses.
const (
	Unchanged Status = "unchanged"
	Planned   Status = "planned"
	OutOfDate Status = "out_of_date"
	Applied   Status = "applied"
	Saved     Status = "saved"
)

// Plan is the SQL that would bring the catalog in line with the files.
type Plan struct {
	Job     string   `json:"job"`
	Status  Status   `json:"status"`
	Changes []Change `json:"changes"`
	Skipped []Skip   `json:"skipped"`

	guards           []compile.Guard
	withoutFunctions bool
}

// Change is one statement.
type Change struct {
	Resource Resource `json:"resource_type"`
	Object   string   `json:"object"`
	SQL      string   `json:"sql"`

	// closes and opens say that it starts or ends a time in which its table shows no rows.
	closes, opens bool
}

// Skip is something that the files ask for and the warehouse cannot express.
type Skip struct {
	Resource Resource `json:"resource_type"`
	Object   string   `json:"object"`
	Reason   string   `json:"reason"`
}
