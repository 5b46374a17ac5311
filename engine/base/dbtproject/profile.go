package dbtproject

import (
	"cmp"
	"maps"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/kater/kater/engine/base/diag"
)

// CodeNoProfile marks a profile or a target that cannot be found.
const CodeNoProfile = "profile_not_found"

// Target is one output of a profile, with env_var() filled in. Its values may be secret.
type Target struct {
	File, Profile, Name string `yaml:"-"`
	// Variables lists the environment variables that were read on the way.
	Variables []string `yaml:"-"`

	Type           string `yaml:"type"`
	Path           string `yaml:"path"`
	Host           string `yaml:"host"`
	Port           string `yaml:"port"`
	User           string `yaml:"user"`
	Password       string `yaml:"password"`
	Pass           string `yaml:"pass"`
	DBName         string `yaml:"dbname"`
	Database       string `yaml:"database"`
	SSLMode        string `yaml:"sslmode"`
	SSLCert        string `yaml:"sslcert"`
	SSLKey         string `yaml:"sslkey"`
	SSLRootCert    string `yaml:"sslrootcert"`
	Account        string `yaml:"account"`
	Role           string `yaml:"role"`
	Warehouse      string `yaml:"warehouse"`
	Protocol       string `yaml:"protocol"`
	Authenticator  string `yaml:"authenticator"`
	Token          string `yaml:"token"`
	PrivateKeyPath string `yaml:"private_key_path"`
	Passphrase     string `yaml:"private_key_passphrase"`
}

// Target finds a target as dbt would. profilesDir and name are dbt's --profiles-dir and --target, and may be empty.
// The result is never nil, so that Variables is known after a failure too.
func (p *Project) Target(profilesDir, name string) (*Target, error) {
	t := &Target{Variables: []string{"DBT_PROFILES_DIR", "DBT_PROFILE", "DBT_TARGET"}}
	var err error
	if t.Profile, err = render(cmp.Or(os.Getenv("DBT_PROFILE"), p.Profile), &t.Variables); err != nil {
		return t, err
	}
	if t.Profile == "" {
		return t, diag.Errorf(CodeNoProfile, "%s has no dbt_project.yml that names a profile. Run kater dbt sync on the dbt project's folder, or with --skip-warehouse to use only the manifest", p.Dir)
	}
	if t.File, err = p.profilesFile(profilesDir); err != nil {
		return t, err
	}
	var profiles map[string]yaml.Node
	if err := readYAML(t.File, &profiles); err != nil {
		return t, err
	}
	var profile struct {
		Target  string               `yaml:"target"`
		Outputs map[string]yaml.Node `yaml:"outputs"`
	}
	if node, found := profiles[t.Profile]; !found || node.Decode(&profile) != nil {
		return t, diag.Errorf(CodeNoProfile, "profile %q not found in %s.%s %s", t.Profile, t.File, diag.Suggest(t.Profile, slices.Sorted(maps.Keys(profiles))), whereDBTLooks)
	}
	if t.Name, err = render(cmp.Or(name, os.Getenv("DBT_TARGET"), profile.Target, "default"), &t.Variables); err != nil {
		return t, err
	}
	output, found := profile.Outputs[t.Name]
	if !found {
		return t, diag.Errorf(CodeNoProfile, "the profile %s in %s has no target %q. Give --target one of: %s", t.Profile, t.File, t.Name, strings.Join(slices.Sorted(maps.Keys(profile.Outputs)), ", "))
	}
	// The library's own message could quote a secret.
	if output.Decode(t) != nil {
		return t, diag.Errorf("invalid_yaml", "%s:%d: each setting of the target %s must be a single value. Put quotes around {{ env_var(...) }}", t.File, output.Line, t.Name)
	}
	for _, value := range []*string{
		&t.Type, &t.Path, &t.Host, &t.Port, &t.User, &t.Password, &t.Pass, &t.DBName, &t.Database, &t.SSLMode, &t.SSLCert, &t.SSLKey, &t.SSLRootCert,
		&t.Account, &t.Role, &t.Warehouse, &t.Protocol, &t.Authenticator, &t.Token, &t.PrivateKeyPath, &t.Passphrase,
	} {
		if *value, err = render(*value, &t.Variables); err != nil {
			return t, diag.Errorf(diag.Classify(err).Code, "%s:%d: the target %s: %v", t.File, output.Line, t.Name, err)
		}
	}
	for _, file := range []*string{&t.SSLCert, &t.SSLKey, &t.SSLRootCert, &t.PrivateKeyPath} {
		*file = p.Locate(*file)
	}
	// :memory: and md:NAME are no files.
	if strings.Contains(filepath.Base(t.Path), ":") {
		t.Path = ""
	}
	t.Path, t.Password = p.Locate(t.Path), cmp.Or(t.Password, t.Pass)
	return t, nil
}

const whereDBTLooks = "dbt looks in --profiles-dir, $DBT_PROFILES_DIR, the project's folder and ~/.dbt, in that order. " +
	"Give --profiles-dir if yours is elsewhere, or --skip-warehouse to use only the manifest"

func (p *Project) profilesFile(dir string) (string, error) {
	home, _ := os.UserHomeDir()
	folders := []string{p.Dir, filepath.Join(home, ".dbt")}
	if dir = cmp.Or(dir, p.Locate(os.Getenv("DBT_PROFILES_DIR"))); dir != "" {
		folders = []string{dir}
	}
	for _, folder := range folders {
		if _, err := os.Stat(filepath.Join(folder, "profiles.yml")); err == nil {
			return filepath.Join(folder, "profiles.yml"), nil
		}
	}
	return "", diag.Errorf(CodeNoProfile, "profiles.yml not found in %s. %s", strings.Join(folders, " or "), whereDBTLooks)
}

// PostgresURL returns the address of a PostgreSQL target, without its password.
func (t *Target) PostgresURL() string {
	query := url.Values{}
	for key, value := range map[string]string{"sslmode": t.SSLMode, "sslcert": t.SSLCert, "sslkey": t.SSLKey, "sslrootcert": t.SSLRootCert} {
		if value != "" {
			query.Set(key, value)
		}
	}
	address := url.URL{Scheme: "postgres", User: url.User(t.User), Path: "/" + cmp.Or(t.DBName, t.Database)}
	if port := cmp.Or(t.Port, "5432"); strings.HasPrefix(t.Host, "/") {
		query["host"], query["port"] = []string{t.Host}, []string{port}
	} else {
		address.Host = net.JoinHostPort(t.Host, port)
	}
	address.RawQuery = query.Encode()
	return address.String()
}

var envVar = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\{\{-?\s*env_var\(\s*["']([^"']+)["']\s*(,\s*(?:default\s*=\s*)?(?:'([^']*)'|"([^"]*)"|([\d.]+))\s*)?\)` +
		`(?:\s*\|\s*(?:as_number|as_bool|as_text|as_native|int|string))*\s*-?\}\}`)
})

// render fills in env_var(), which is all of Jinja that profiles commonly use. It adds each name to read, if that is given.
func render(text string, read *[]string) (string, error) {
	if !HasJinja(text) {
		return text, nil
	}
	if rest := envVar().ReplaceAllString(text, ""); strings.Contains(rest, "{{") || strings.Contains(rest, "{%") {
		return "", diag.Errorf("unsupported_jinja", "a setting uses Jinja other than env_var(). Make the connection with kater init, or add --skip-warehouse")
	}
	var err error
	return envVar().ReplaceAllStringFunc(text, func(call string) string {
		match := envVar().FindStringSubmatch(call)
		if read != nil {
			*read = append(*read, match[1])
		}
		value, set := os.LookupEnv(match[1])
		if set {
			return value
		}
		if match[2] == "" {
			err = diag.Errorf("missing_variable", "%s is not set in the environment", match[1])
		}
		return match[3] + match[4] + match[5]
	}), err
}
