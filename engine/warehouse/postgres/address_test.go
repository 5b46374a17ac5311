package postgres

import (
	"maps"
	"testing"
)

func TestAddressesAreReadOrRefused(t *testing.T) {
	for address, want := range map[string]parameters{
		"postgres://":                          {},
		"postgresql://me@a,[::1]:2/my%20shop":  {user: "me", host: "a,::1", port: ",2", database: "my shop"},
		"postgres://db/a?dbname=b&ssl=true":    {host: "db", database: "b", "sslmode": "require"},
		` host=db dbname = 'it\'s' user=a\ b `: {host: "db", database: "it's", user: "a b"},
		"db.example.com/shop":                  nil,
		"host='db":                             nil,
		"postgres://[::1/shop":                 nil,
		"postgres://db/50%":                    nil,
		"postgres://db?a%20b=c":                nil,
	} {
		got, err := parseAddress(address)
		if !maps.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("%q gives %v and %v, want %v", address, got, err, want)
		}
	}
}
