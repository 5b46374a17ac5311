package duckdb

import (
	"path/filepath"
	"strings"
	"time"

	"github.com/kater/kater/engine/warehouse/provider"
)

// Config is a DuckDB connection's keys.
type Config struct{ Path string }

// Keys implements provider.Config.
func (c *Config) Keys() []provider.Key {
	return []provider.Key{{Name: "path", Value: &c.Path, Help: "the database file", File: true, Says: provider.Where}}
}

// Check implements provider.Config.
func (c *Config) Check() error {
	if c.Path == "" {
		return provider.Faultf("type", "a duckdb connection needs path: the database file, from this folder")
	}
	return nil
}

// SeparateSecrets implements provider.Config. A path holds none.
func (*Config) SeparateSecrets(func(string) bool) {}

// Ask implements provider.Config. DuckDB names the database after the file.
func (c *Config) Ask(a provider.Asker) string {
	a.Ask(&c.Path, "--path", "Database file", "")
	database, _, _ := strings.Cut(filepath.Base(c.Path), ".")
	return database
}

// Resolve implements provider.Config.
func (c *Config) Resolve(around provider.Surroundings) (provider.Destination, error) {
	return Destination{Path: around.Locate(c.Path), Zone: around.Zone}, nil
}

// Destination is a database file.
type Destination struct {
	Path string
	Zone *time.Location
}

// Identity implements provider.Destination.
func (d Destination) Identity() provider.Identity {
	return provider.Identity{Text: provider.IdentityText(name, d.Zone, d.Path)}
}

// File implements provider.LocalFile.
func (d Destination) File() string { return d.Path }
