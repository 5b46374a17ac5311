package duckdb

import (
	"path/filepath"
	"strings"

	"github.com/kater/kater/engine/base/dbtproject"
	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/warehouse/provider"
)

// DBT implements provider.Provider.
func (Provider) DBT() provider.DBTAdapter { return provider.DBTAdapter{QuotesNames: true} }

// FollowProfile implements provider.Config.
func (c *Config) FollowProfile(target *dbtproject.Target) error {
	c.Path = target.File("path")
	// :memory: and md:NAME are no files.
	if c.Path == "" || strings.Contains(filepath.Base(c.Path), ":") {
		return diag.Errorf(provider.CodeNoDriver, "the dbt target %s is no DuckDB file, so kater cannot read it", target.Name)
	}
	return nil
}
