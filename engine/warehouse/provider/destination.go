package provider

import (
	"path/filepath"
	"strings"
	"time"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/base/disk"
	"github.com/kater/kater/engine/base/environ"
)

// Surroundings is all that a connection's meaning depends on besides its keys.
type Surroundings struct {
	Env environ.Env
	// Dir is the connection's folder.
	Dir  string
	Zone *time.Location
}

// Locate returns the place on disk of a file that connection.yaml names.
func (s Surroundings) Locate(file string) string {
	file = disk.ExpandHome(file)
	if filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(s.Dir, file)
}

// Expand fills in the variables in a key's value.
func (s Surroundings) Expand(key, value string) (string, error) {
	value, unset := s.Env.Expand(value)
	if unset != "" {
		return "", &KeyError{Key: key, Unset: unset, Message: unset + " is not set in the environment"}
	}
	return value, nil
}

// Destination is a connection with nothing left to look up. Each warehouse has a type of its own, which its driver takes.
// It may hold secrets, so it is never stored or logged.
type Destination interface {
	Identity() Identity
}

// LocalFile is a Destination that is a file on this machine.
type LocalFile interface {
	File() string
}

// Identity says which data a connection sees: the server, the database, the role and the time zone. It holds no secret.
// Stored periods are filed under it, so its text is a stored format.
type Identity struct {
	Text string
	// Version1 is the text that version 1 of the format had for the same settings, where that differs.
	Version1 string
	// Version1Exact says that Version1 can have stood for this destination only.
	Version1Exact bool
}

// IdentityText joins the parts of an identity.
func IdentityText(warehouseType string, zone *time.Location, parts ...string) string {
	return strings.Join(append([]string{warehouseType, zone.String()}, parts...), "\n")
}

// Redact takes secrets out of an error, since a driver or a server may repeat them.
// A secret that is also the user's name is none, and the message needs that name.
func Redact(err error, user string, secrets ...string) error {
	if err == nil {
		return nil
	}
	fault := diag.Classify(err)
	for _, secret := range secrets {
		if len(secret) > 3 && !strings.HasPrefix(user, secret) {
			fault.Message = strings.ReplaceAll(fault.Message, secret, "****")
		}
	}
	if fault.Message == err.Error() {
		return err
	}
	return fault
}
