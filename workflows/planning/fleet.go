package planning

import (
	"os"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/runtime/access"
	"github.com/kater/kater/engine/runtime/state"
	"github.com/kater/kater/workflows/jobs"
)

// person returns who signs for a fleet, and nil when there is no fleet, where nobody signs in.
func (pl *Planner) person() (*access.Key, error) {
	if !jobs.OnFleet(pl.Root) {
		return nil, nil
	}
	key, err := state.Login(pl.Root.Env)
	if key == nil && err == nil {
		err = diag.Errorf("not_signed_in", "this project's jobs run on a fleet, which needs to know who you are. Run kater login, or set KATER_KEY")
	}
	if err == nil {
		err = jobs.NeedsSharedStore(pl.State)
	}
	return key, err
}

// othersFolders returns the words that leave other people's private folders out of a selection, which a fleet would refuse.
func (pl *Planner) othersFolders() []string {
	person, _ := pl.person() // Start reports why there is nobody
	connections, _ := pl.Root.ConnectionNames()
	var words []string
	for _, name := range connections {
		users := "connections/" + name + "/users"
		entries, _ := os.ReadDir(pl.Root.Abs(users))
		for _, entry := range entries {
			if folder := users + "/" + entry.Name(); person != nil && access.OwnerOf(folder) != person.Email {
				words = append(words, "path:"+folder)
			}
		}
	}
	return words
}
