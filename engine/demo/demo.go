// Package demo holds the sample root: a warehouse of made-up ad reporting, and models over it.
package demo

import (
	"embed"
	"io/fs"
	"strings"
	"time"

	"github.com/kater/kater/engine/base/calendar"
	"github.com/kater/kater/engine/base/disk"
	"github.com/kater/kater/engine/model/content"
)

// Names in the sample root.
const (
	DatabaseFile = "DEMO_DB.duckdb"
	Connection   = "demo"
)

var (
	//go:embed warehouse.sql
	script string
	//go:embed connection
	files embed.FS
)

func dated(text string, today time.Time) string {
	return strings.NewReplacer(
		"{{today}}", today.Format(time.DateOnly),
		"{{decided}}", calendar.Week.Add(calendar.Week.Start(today), -8).Format(time.DateOnly),
	).Replace(text)
}

// Script returns the SQL that fills the sample warehouse with three years that end the day before today.
func Script(today time.Time) string { return dated(script, today) }

// Write writes the sample connection into a root.
func Write(root *content.Root, today time.Time) error {
	return fs.WalkDir(files, "connection", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := files.ReadFile(path)
		if err != nil {
			return err
		}
		to := content.ConnectionDir(Connection) + strings.Replace(strings.TrimPrefix(path, "connection"), "/you/", "/you@example.com/", 1)
		return disk.Create(root.Abs(to), []byte(dated(string(data), today)), 0o644)
	})
}
