package postgres

import (
	"net/url"
	"strings"
	"testing"
)

func FuzzSplitPassword(f *testing.F) {
	for _, seed := range []string{"plain", "a@b/c:d", "50%", "q?x=1&y", "it's a \\ pair"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, password string) {
		inPairs := "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(password) + "'"
		for address, want := range map[string]string{
			"postgres://" + url.UserPassword("me", password).String() + "@host:1/db?sslmode=disable":                "postgres://me@host:1/db?sslmode=disable",
			"postgres://host/db?password=" + strings.ReplaceAll(url.QueryEscape(password), "+", "%20") + "&user=me": "postgres://host/db?user=me",
			"host=h password=" + inPairs + " user=me":                                                               "host=h user=me",
		} {
			if rest, got := splitPassword(address); rest != want || got != password {
				t.Errorf("%q gave %q and %q", address, rest, got)
			}
		}
	})
}
