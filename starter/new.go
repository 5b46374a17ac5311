package starter

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/base/disk"
	"github.com/kater/kater/engine/datasync"
	"github.com/kater/kater/engine/warehouse"
)

func (c *cli) newCommand() *cobra.Command {
	return group("new", "Make a file to fill in", &cobra.Command{
		Use: "db-dataset DATABASE.SCHEMA.TABLE", Short: "Make a DB dataset by hand; sync takes it over once the warehouse has the table", Args: cobra.ExactArgs(1),
		RunE: c.inRoot(func(_ context.Context, args []string) error {
			conn, err := c.session.Connection()
			if err != nil {
				return err
			}
			name, err := conn.Traits().Pattern(args[0])
			if err != nil || strings.Contains(args[0], "*") && !strings.Contains(args[0], `"`) {
				return diag.Usagef("give one table, as DATABASE.SCHEMA.TABLE")
			}
			path, text := datasync.NewTableFile(conn, warehouse.Relation{Database: name.Database.Text, Schema: name.Schema.Text, Table: name.Table.Text})
			if err := disk.Create(conn.Root.Abs(path), []byte(text), 0o644); errors.Is(err, fs.ErrExist) {
				return diag.Errorf("exists", "%s already exists", path)
			} else if err != nil {
				return err
			}
			return reply(c, struct {
				Path string `json:"path"`
			}{path}, "Made %s", path)
		}),
	})
}
