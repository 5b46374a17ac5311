package access

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func policy(t *testing.T, text string) (*Policy, error) {
	path := filepath.Join(t.TempDir(), "access.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return ReadPolicy(path, []string{"shop"})
}

func TestAGrantCoversOneRequestOfOneJob(t *testing.T) {
	t.Parallel()
	key, _ := NewKey("Admin@example.com")
	p, err := policy(t, "\ufeffroles: {admin: Data:Read}\r\nconnections: {Shop: Admin}\r\npeople: [{Email: ADMIN@example.com, role: ADMIN, keys: '"+key.Public()+"'}]")
	if key, _ = ParseKey(key.Secret() + "\r\n"); err != nil {
		t.Fatal(err)
	}
	claim := Claim{Digest: "plan", Job: "abc123"}
	grant, _ := key.Grant(claim, time.Now().Add(time.Hour))
	expired, _ := key.Grant(claim, time.Now().Add(-time.Hour))
	for name, c := range map[string]struct {
		grant    string
		claim    Claim
		admitted bool
	}{
		"as signed": {grant, claim, true}, "another plan": {grant, Claim{Digest: "other", Job: "abc123"}, false}, "another job": {grant, Claim{Digest: "plan", Job: "def456"}, false},
		"expired": {expired, claim, false}, "unsigned": {grant[:strings.LastIndexByte(grant, '.')+1], claim, false}, "missing": {"", claim, false},
	} {
		if _, err := p.Admit(c.grant, c.claim, Read, []string{"shop"}); (err == nil) != c.admitted {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestANameThatMeansNothingIsAnError(t *testing.T) {
	t.Parallel()
	_, err := policy(t, "roles: {admin: [settings:mange]}\npeople:\n  - {email: a@example.com, role: admn, keys: [kater-secret:x]}\n  - {email: b@example.com}\nconnections: {shpo: [nobody]}")
	for _, want := range []string{"1:17: settings:mange is not a permission", "3:34: admn is not one of the roles", "not a public key", `Did you mean "shop"`, "nobody is neither", "4:13: b@example.com needs a role"} {
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "kater-secret") {
			t.Errorf("%q is not in %v", want, err)
		}
	}
}
