// Package provider is the contract that each kind of warehouse implements in its own folder. None of it needs a driver.
package provider

import (
	"github.com/kater/kater/engine/base/dbtproject"
	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/engine/warehouse/catalogplan"
	"github.com/kater/kater/engine/warehouse/dialect"
)

// Provider is all that kater knows of one kind of warehouse without connecting to it.
type Provider interface {
	// Name is the type in connection.yaml, and the adapter's name in dbt.
	Name() string
	// NewConfig returns settings with no key given.
	NewConfig() Config
	Dialect() dialect.Dialect
	Catalog() catalogplan.Backend
	DBT() DBTAdapter
}

// DBTAdapter is how dbt behaves on a warehouse.
type DBTAdapter struct {
	// QuotesNames says that dbt puts the names of tables in quotes unless the project says otherwise.
	QuotesNames bool
	// UnsizedNumbersKeepFractions says that a contract may state NUMERIC with no precision and scale.
	UnsizedNumbersKeepFractions bool
	// ContractsIgnoreQuote says that under a contract, the adapter writes a column's name bare even if it has quote: true.
	ContractsIgnoreQuote bool
	// Reach returns what a session of a target is confined to. One statement can read two targets for which it is the same.
	// It is nil where any two can be read together.
	Reach func(*dbtproject.Target) string
	// Home returns a target's own schema. It is nil where the keys database and schema say it all.
	Home func(*dbtproject.Target) warehouse.Relation
}
