package access

import (
	"maps"
	"slices"
	"strings"

	"github.com/kater/kater/engine/content"
	"github.com/kater/kater/engine/diag"
	"github.com/kater/kater/engine/yamlfile"
)

// Permission is something that a role may do.
type Permission string

// The permissions.
const (
	// Read covers running queries: build, show, compare and the week check.
	Read Permission = "data:read"
	// Manage covers sync and applying a catalog plan.
	Manage Permission = "settings:manage"
)

// Policy is the admin's access file.
type Policy struct {
	Roles  map[string]yamlfile.Strings `yaml:"roles"`
	People []Person                    `yaml:"people"`
	// Connections limits a connection to some people and roles. One that it leaves out is open to all.
	Connections map[string]yamlfile.Strings `yaml:"connections"`
}

// Person is one entry of the access file.
type Person struct {
	Email string           `yaml:"email"`
	Role  string           `yaml:"role"`
	Keys  yamlfile.Strings `yaml:"keys"`
}

// ReadPolicy reads an access file. A name in it that means nothing is an error, since it may be a limit that would not hold.
func ReadPolicy(path string, connections []string) (*Policy, error) {
	text, err := content.ReadFile(path, path)
	if err != nil {
		return nil, diag.Errorf("invalid_access", "reading the access file: %v", err)
	}
	p := &Policy{}
	if err := yamlfile.Decode(path, text, 1, p).Err(); err != nil {
		return nil, err
	}
	var faults diag.List
	roles := slices.Sorted(maps.Keys(p.Roles))
	for _, place := range yamlfile.Places(text) {
		fault := ""
		switch _, isKey := parsePublic(place.Value); {
		case place.Key && place.Path == "connections" && !slices.Contains(connections, place.Value):
			fault = "is not a connection of this root." + diag.Suggest(place.Value, connections)
		case place.Key:
		case strings.HasPrefix(place.Path, "roles.") && place.Value != string(Read) && place.Value != string(Manage):
			fault = "is not a permission. They are " + string(Read) + " and " + string(Manage)
		case place.Path == "people.role" && !slices.Contains(roles, place.Value):
			fault = "is not one of the roles." + diag.Suggest(place.Value, roles)
		case place.Path == "people.keys" && !isKey:
			place.Value, fault = "this", "is not a public key, as kater whoami prints one"
		case place.Path == "people.email" && p.person(place.Value) != &p.People[place.Items[0]]:
			fault = "is listed twice"
		case strings.HasPrefix(place.Path, "connections.") && p.person(place.Value) == nil && !slices.Contains(roles, place.Value):
			fault = "is neither a person nor a role in this file"
		}
		if fault != "" {
			faults = append(faults, diag.At(path, text, place.Offset, "invalid_access", "%s %s", place.Value, fault))
		}
	}
	if len(p.People) == 0 {
		faults = append(faults, diag.At(path, text, 0, "invalid_access", "the access file lists no people"))
	}
	return p, faults.Err()
}

func (p *Policy) person(email string) *Person {
	if i := slices.IndexFunc(p.People, func(person Person) bool { return strings.EqualFold(person.Email, email) }); i >= 0 {
		return &p.People[i]
	}
	return nil
}

// Admit checks a person's grant for a claim, and that they may use a permission on the connections. It returns who they are.
func (p *Policy) Admit(grant string, claim Claim, permission Permission, connections []string) (string, error) {
	if grant == "" {
		return "", diag.Errorf(CodeDenied, "the fleet takes only signed requests. Run kater login")
	}
	signed, err := verify(grant, claim, func(email string) ([]string, error) {
		if person := p.person(email); person != nil {
			return person.Keys, nil
		}
		return nil, diag.Errorf(CodeDenied, "%s is not in the fleet's access file. Give an admin what kater whoami prints", email)
	})
	if err != nil {
		return "", err
	}
	person := p.person(signed.Subject)
	if !slices.Contains(p.Roles[person.Role], string(permission)) {
		return "", diag.Errorf(CodeDenied, "%s has the role %s, which lacks the permission %s. Ask an admin to run this, or to give the role that permission", person.Email, person.Role, permission)
	}
	isThem := func(name string) bool { return name == person.Role || strings.EqualFold(name, person.Email) }
	for name, allowed := range p.Connections {
		// On a disk that ignores case, another spelling opens the same connection.
		if slices.ContainsFunc(connections, func(used string) bool { return strings.EqualFold(used, name) }) && !slices.ContainsFunc(allowed, isThem) {
			return "", diag.Errorf(CodeDenied, "the connection %s is limited to some people, and %s is not among them", name, person.Email)
		}
	}
	for _, owner := range signed.Owners {
		if !strings.EqualFold(owner, person.Email) {
			return "", diag.Errorf(CodeDenied, "this reads a private workspace or app of %s, and you are %s", owner, person.Email)
		}
	}
	return person.Email, nil
}
