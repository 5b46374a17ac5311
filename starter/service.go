package starter

import (
	"context"

	"github.com/spf13/cobra"
)

func (c *cli) serviceCommand() *cobra.Command {
	member := func(use, short string, run func(context.Context) error) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: c.inRoot(func(ctx context.Context, _ []string) error { return run(ctx) })}
	}
	return group("service", "Have systemd or launchd keep this root's worker up",
		member("install", "Write the service and start it", c.installService),
		member("uninstall", "Stop the service and remove it", c.uninstallService),
		member("status", "Say whether the service is installed and running", c.serviceStatus))
}

func (c *cli) installService(ctx context.Context) error {
	status, err := c.session.InstallService(ctx)
	if err != nil {
		return err
	}
	when := "The worker now runs whenever you are logged in."
	if status.Lingers {
		when = "The worker now runs whenever this machine does."
	}
	return reply(c, status, "Installed and started the service %s. %s", status.Name, when)
}

func (c *cli) uninstallService(ctx context.Context) error {
	status, err := c.session.UninstallService(ctx)
	if err != nil {
		return err
	}
	return reply(c, status, "This root now has no service.%s", c.idleSchedules())
}

func (c *cli) serviceStatus(ctx context.Context) error {
	status, err := c.session.ServiceStatus(ctx)
	switch {
	case err != nil:
		return err
	case status.Running:
		return reply(c, status, "The service %s is running.", status.Name)
	case status.Installed:
		return reply(c, status, "The service %s is installed, but not running. See kater worker logs.", status.Name)
	}
	return reply(c, status, "This root has no service. kater service install writes one.")
}
