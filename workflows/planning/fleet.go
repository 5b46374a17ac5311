package planning

import (
	"context"
	"os"

	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/runtime/access"
	"github.com/kater/kater/engine/warehouse/connect"
	"github.com/kater/kater/workflows/fleet"
	"github.com/kater/kater/workflows/jobs"
)

// Fleet returns the person's client of the root's fleet. It is nil when there is no fleet, where nobody signs in.
func (pl *Planner) Fleet() (*fleet.Client, error) {
	if !jobs.OnFleet(pl.Root) {
		return nil, nil
	}
	if err := jobs.NeedsCluster(pl.Root); err != nil {
		return nil, err
	}
	return fleet.Open(pl.Root)
}

// othersFolders returns the words that leave other people's private folders out of a selection, which a fleet would refuse.
func (pl *Planner) othersFolders() []string {
	client, _ := pl.Fleet() // Prepare reports why there is nobody
	if client == nil {
		return nil
	}
	connections, _ := pl.Root.ConnectionNames()
	var words []string
	for _, name := range connections {
		users := "connections/" + name + "/users"
		entries, _ := os.ReadDir(pl.Root.Abs(users))
		for _, entry := range entries {
			if folder := users + "/" + entry.Name(); access.OwnerOf(folder) != client.Key.Email {
				words = append(words, "path:"+folder)
			}
		}
	}
	return words
}

// fleetDestination asks the fleet where its own copy of a connection leads.
func (pl *Planner) fleetDestination(ctx context.Context, conn *content.Connection, purpose connect.Purpose) (string, error) {
	client, err := pl.Fleet()
	if err != nil {
		return "", err
	}
	destination, err := client.Destination(ctx, conn.Name, purpose)
	// Today and the bounds of a period are worked out here, and each row's day there.
	if err == nil && destination.Zone != conn.Zone.String() {
		err = conn.Faultf("timezone", "the time zone is %s here, and %s on the fleet. Bring both checkouts to the same commit", conn.Zone, destination.Zone)
	}
	return destination.Identity, err
}
