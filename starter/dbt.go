package starter

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kater/kater/engine/base/dbtproject"
	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/datasync"
	"github.com/kater/kater/engine/dbt"
	"github.com/kater/kater/workflows/planning"
)

func (c *cli) dbtCommand() *cobra.Command {
	return group("dbt", "Import a dbt project, and write contracts back",
		c.dbtSyncCommand(), c.dbtEmitCommand(), group("docs", "Work with dbt's doc blocks", c.dbtReindexCommand()))
}

func (c *cli) dbtEmitCommand() *cobra.Command {
	var outDir string
	var words planning.Selecting
	command := c.onRoot("emit", "Write dbt's YAML for the DB datasets, with enforced contracts", func(ctx context.Context, _ []string) error {
		if outDir == "" {
			return diag.Usagef("kater dbt emit needs --out-dir: the folder to write dbt's YAML in")
		}
		compiler, nodes, err := c.tables(ctx, words.Selection)
		if err != nil {
			return err
		}
		emitted, err := dbt.Emit(compiler, nodes)
		if err == nil {
			err = emitted.Write(outDir)
		}
		if err != nil {
			return err
		}
		var lines []string
		for _, file := range emitted.Files {
			lines = append(lines, "Wrote "+filepath.Join(outDir, file))
		}
		for _, warning := range emitted.Warnings {
			lines = append(lines, "warning: "+warning)
		}
		return reply(c, emitted, "%s\n%s, and %s with %s.", strings.Join(lines, "\n"),
			diag.Count(emitted.Sources, "source table"), diag.Count(emitted.Models, "model"), diag.Count(emitted.Contracts, "contract"))
	})
	c.narrows(command, &words)
	command.Flags().StringVar(&outDir, "out-dir", "", "the folder to write in")
	return command
}

func (c *cli) dbtReindexCommand() *cobra.Command {
	var dir string
	command := c.onRoot("reindex", "Read the dbt project's doc blocks again, after editing its .md files", func(ctx context.Context, _ []string) error {
		conn, err := c.session.Connection()
		if err != nil {
			return err
		}
		if dir == "" && conn.DBT != nil {
			dir = conn.Locate(conn.DBT.Project)
		}
		project, err := dbtproject.Open(cmp.Or(dir, "."))
		if err != nil {
			return err
		}
		if !project.Found {
			return diag.Errorf("no_dbt_project", "%s has no dbt_project.yml. Give --project-dir the dbt project's folder", project.Dir)
		}
		blocks, changes, err := c.session.Reindex(ctx, conn, project)
		if err != nil {
			return err
		}
		return reply(c, struct {
			Blocks  int               `json:"doc_blocks"`
			Changes []datasync.Change `json:"changes"`
		}{blocks, changes}, "Indexed %s, and updated %s.", diag.Count(blocks, "doc block"), diag.Count(len(changes), "dataset"))
	})
	command.Flags().StringVar(&dir, "project-dir", "", "the dbt project (default: the one that the connection follows)")
	return command
}
