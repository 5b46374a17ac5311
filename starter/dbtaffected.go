package starter

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/dbt"
)

type dbtAffectedAnswer struct {
	Select string `json:"select"`
}

func (c *cli) dbtAffectedCommand() *cobra.Command {
	var state string
	command := c.onRoot("affected", "Print the dbt selection that builds all that a change may reach", func(ctx context.Context, _ []string) error {
		ref, isCommit := strings.CutPrefix(state, "git:")
		if !isCommit {
			return diag.Usagef("kater dbt affected needs --state git:REF, such as git:origin/main")
		}
		conn, err := c.session.Connection()
		if err != nil {
			return err
		}
		changes, err := dbt.ChangesSince(ctx, conn, ref)
		if err != nil {
			return err
		}
		selection := changes.Selection()
		return reply(c, dbtAffectedAnswer{Select: selection}, "%s", selection)
	})
	command.Example = `  dbt build --target ci --select "$(kater dbt affected --state git:origin/main)" --defer --state prod-artifacts`
	command.Flags().StringVar(&state, "state", "", "the commit that the change starts from, as git:REF")
	return command
}
