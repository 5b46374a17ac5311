package dbtproject

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/base/environ"
)

// CodeNoProfile marks a profile or a target that cannot be found.
const CodeNoProfile = "profile_not_found"

// Target is one output of a profile. Its values may be secret.
type Target struct {
	Profile, Name, Type string

	project  *Project
	env      environ.Env
	file     string
	line     int
	settings map[string]yaml.Node
	err      error
}

// Target finds a target as dbt would. profilesDir and name are dbt's --profiles-dir and --target, and may be empty.
func (p *Project) Target(env environ.Env, profilesDir, name string) (*Target, error) {
	t := &Target{project: p, env: env}
	var err error
	if t.Profile, err = render(env, cmp.Or(env.Get("DBT_PROFILE"), p.Profile)); err != nil {
		return nil, err
	}
	if t.Profile == "" {
		return nil, diag.Errorf(CodeNoProfile, "%s has no dbt_project.yml that names a profile. Run kater dbt sync on the dbt project's folder, or with --skip-warehouse to use only the manifest", p.Dir)
	}
	if t.file, err = p.profilesFile(cmp.Or(profilesDir, p.Locate(env.Get("DBT_PROFILES_DIR")))); err != nil {
		return nil, err
	}
	var profiles map[string]yaml.Node
	if err := readYAML(t.file, &profiles); err != nil {
		return nil, err
	}
	var profile struct {
		Target  string               `yaml:"target"`
		Outputs map[string]yaml.Node `yaml:"outputs"`
	}
	if node, found := profiles[t.Profile]; !found || node.Decode(&profile) != nil {
		return nil, diag.Errorf(CodeNoProfile, "profile %q not found in %s.%s %s", t.Profile, t.file, diag.Suggest(t.Profile, slices.Sorted(maps.Keys(profiles))), whereDBTLooks)
	}
	if t.Name, err = render(env, cmp.Or(name, env.Get("DBT_TARGET"), profile.Target, "default")); err != nil {
		return nil, err
	}
	output, found := profile.Outputs[t.Name]
	if !found {
		names := strings.Join(slices.Sorted(maps.Keys(profile.Outputs)), ", ")
		return nil, diag.Errorf(CodeNoProfile, "the profile %s in %s has no target %q. Give --target one of: %s", t.Profile, t.file, t.Name, names)
	}
	t.line = output.Line
	if output.Decode(&t.settings) != nil {
		return nil, t.misshapen()
	}
	t.Type = t.Text("type")
	return t, t.err
}

// misshapen stands in for the YAML library's own message, which could quote a secret.
func (t *Target) misshapen() error {
	return diag.Errorf("invalid_yaml", "%s:%d: each setting of the target %s must be a single value. Put quotes around {{ env_var(...) }}", t.file, t.line, t.Name)
}

// Text returns a setting with env_var() filled in, or "". It takes the first of the setting's spellings that has a value.
// After a fault it returns "", and Err tells why.
func (t *Target) Text(spellings ...string) string {
	for _, key := range spellings {
		node, given := t.settings[key]
		var written string
		if given && node.Decode(&written) != nil {
			t.err = cmp.Or(t.err, t.misshapen())
		}
		value, err := render(t.env, written)
		if err != nil && t.err == nil {
			t.err = diag.Errorf(diag.Classify(err).Code, "%s:%d: the target %s: %v", t.file, t.line, t.Name, err)
		}
		if value != "" && t.err == nil {
			return value
		}
	}
	return ""
}

// File is Text for a setting that names a file.
func (t *Target) File(key string) string { return t.project.Locate(t.Text(key)) }

// Err returns the first fault in the settings that have been asked for.
func (t *Target) Err() error { return t.err }

const whereDBTLooks = "dbt looks in --profiles-dir, $DBT_PROFILES_DIR, the project's folder and ~/.dbt, in that order. " +
	"Give --profiles-dir if yours is elsewhere, or --skip-warehouse to use only the manifest"

func (p *Project) profilesFile(dir string) (string, error) {
	home, _ := os.UserHomeDir()
	folders := []string{p.Dir, filepath.Join(home, ".dbt")}
	if dir != "" {
		folders = []string{dir}
	}
	for _, folder := range folders {
		if _, err := os.Stat(filepath.Join(folder, "profiles.yml")); err == nil {
			return filepath.Join(folder, "profiles.yml"), nil
		}
	}
	return "", diag.Errorf(CodeNoProfile, "profiles.yml not found in %s. %s", strings.Join(folders, " or "), whereDBTLooks)
}

var envVar = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\{\{-?\s*env_var\(\s*["']([^"']+)["']\s*(,\s*(?:default\s*=\s*)?(?:'([^']*)'|"([^"]*)"|([\d.]+))\s*)?\)` +
		`(?:\s*\|\s*(?:as_number|as_bool|as_text|as_native|int|string))*\s*-?\}\}`)
})

// render fills in env_var(), which is all of Jinja that profiles commonly use.
func render(env environ.Env, text string) (string, error) {
	if !HasJinja(text) {
		return text, nil
	}
	if rest := envVar().ReplaceAllString(text, ""); strings.Contains(rest, "{{") || strings.Contains(rest, "{%") {
		return "", diag.Errorf("unsupported_jinja", "a setting uses Jinja other than env_var(). Make the connection with kater init, or add --skip-warehouse")
	}
	var err error
	return envVar().ReplaceAllStringFunc(text, func(call string) string {
		match := envVar().FindStringSubmatch(call)
		value, set := env.Lookup(match[1])
		if set {
			return value
		}
		if match[2] == "" {
			err = diag.Errorf("missing_variable", "%s is not set in the environment", match[1])
		}
		return match[3] + match[4] + match[5]
	}), err
}
