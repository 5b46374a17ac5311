package dbtproject

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kater/kater/engine/base/environ"
)

func TestSettingsAreRenderedAsDBTDoes(t *testing.T) {
	t.Parallel()
	env := environ.Values{"USER": "Ann-Lee", "EMPTY": "", "PORT": "5433", "SECRET": "{{ 1 }}<&"}.Env()
	for written, want := range map[string]string{
		`{{ env_var('NONE', env_var("USER")) }}`:                         "Ann-Lee",
		`dbt_{{ env_var('USER') | lower | replace('-', '_') }}`:          "dbt_ann_lee",
		`{{ env_var('USER').split('-')[0] ~ '_x' }}`:                     "Ann_x",
		`{{ env_var('EMPTY', 'unused') }}`:                               "",
		`{{ env_var('EMPTY') or 'other' }}`:                              "other",
		`{{ env_var('PORT') | as_number }}`:                              "5433",
		`{{ env_var('NONE', default=5432) | int }}`:                      "5432",
		`{% if env_var('CI', '') == 'true' %}ci{% else %}dev{% endif %}`: "dev",
		`{{ 'a' if env_var('PORT') | int > 5000 else env_var('NONE') }}`: "a",
		`{{ var('schema', 'main') }}`:                                    "main",
		`{{ env_var('SECRET') }}`:                                        "{{ 1 }}<&",
	} {
		if got, err := render(env, written); got != want || err != nil {
			t.Errorf("%s gave %q, %v; want %q", written, got, err, want)
		}
	}
	for written, want := range map[string]string{
		`{{ env_var('NONE') | lower }}`:   "NONE is not set",
		`{{ env_var('NONE') or 'x' }}`:    "NONE is not set",
		`hunter2{{ unknown }}`:            "cannot render",
		`hunter2{{ `:                      "cannot render",
		`{% include 'profile_test.go' %}`: "cannot render",
	} {
		if _, err := render(env, written); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gave %v, want %q", written, err, want)
		}
	}
}

func TestAProfileIsReadAsDBTReadsItsYAML(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	const profiles = "\ufeffp:\r\n  outputs:\r\n    default: {type: x, host: old, password: a?b ? c, host: new, threads: 4, settings: {zone: UTC}}\r\n"
	if err := os.WriteFile(filepath.Join(dir, "profiles.yml"), []byte(profiles), 0o600); err != nil {
		t.Fatal(err)
	}
	target, err := (&Project{Dir: dir, Profile: "p"}).Target(environ.Values{}.Env(), "", "")
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(target.Text("host"), "|", target.Text("password"), target.Unread()); got != "new|a?b ? c[settings]" {
		t.Errorf("got %s", got)
	}
}
