package state

// The web view holds ViewLock for as long as it runs, and leaves its address, with its token, in ViewAddress.
const (
	ViewLock    = "view.lock"
	ViewAddress = "view-address"
)

// View returns the address of the root's web view, or "" when none runs.
func (d Dir) View() string {
	address := d.Get(ViewAddress)
	if address == "" {
		return ""
	}
	lock := d.Lock(ViewLock)
	defer lock.Close()
	if free, err := lock.TryRLock(); err != nil || free {
		return ""
	}
	return address
}
