package state

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kater/kater/engine/base/environ"
	"github.com/kater/kater/engine/runtime/store"
)

// This file decides which variables a worker gets when kater launches it. Drivers read the process's
// variables, so any other one could send a job to the warehouse of whoever launched the worker.

var (
	// settingNames and settingPrefixes pick the store, Temporal, telemetry, proxies and limits.
	settingNames = []string{
		"KATER_STORE", "KATER_WORKER_IDLE", "KATER_DUCKDB_MEMORY", "GOMEMLIMIT", "GOMAXPROCS", "SNOWFLAKE_DISABLE_PLATFORM_DETECTION",
		"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "no_proxy", "all_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR",
	}
	settingPrefixes = []string{"TEMPORAL_", "AWS_", "OTEL_"}

	// sessionNames and sessionPrefixes describe the user and the machine, and let a sign-in open a browser.
	sessionNames    = []string{"HOME", "USER", "LOGNAME", "PATH", "TMPDIR", "TZ", "LANG", "DISPLAY", "WAYLAND_DISPLAY", "BROWSER", "DBUS_SESSION_BUS_ADDRESS"}
	sessionPrefixes = []string{"XDG_", "LC_", "KRB5"}
)

func only(all environ.Values, names, prefixes []string) environ.Values {
	picked := environ.Values{}
	for name, value := range all {
		hasPrefix := slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
		if hasPrefix || slices.Contains(names, name) {
			picked[name] = value
		}
	}
	return picked
}

// SettingsIn returns the worker's settings among some variables.
func (d Dir) SettingsIn(all environ.Values) environ.Values {
	settings := only(all, settingNames, settingPrefixes)
	// The worker runs in another folder, where a relative path would mean another place.
	settings["KATER_STORE"] = d.StoreLocation(all.Env())
	return settings
}

// WorkerEnvironment returns all the variables of a worker that kater launches with some settings.
func (d Dir) WorkerEnvironment(settings environ.Values) environ.Values {
	all := only(environ.Parse(os.Environ()), sessionNames, sessionPrefixes)
	all["KATER_HOME"] = d.Home()
	maps.Copy(all, settings)
	return all
}

// Home returns the folder that holds this root's state and every other's.
func (d Dir) Home() string { return filepath.Dir(filepath.Dir(string(d))) }

// Settings is what the root's worker was last launched with. It is kept while the root has work or schedules.
type Settings struct {
	Variables environ.Values
	// Stopped says that a person stopped the worker, so the next command may bring new credentials for the same store and cluster.
	Stopped bool
}

const settingsFile = "worker-settings"

// Settings returns the saved settings, and whether there are any that can be read.
func (d Dir) Settings(ctx context.Context) (Settings, bool) {
	settings, err := store.Load[Settings](ctx, d.Private(), settingsFile)
	return settings, err == nil
}

// SaveSettings keeps the worker's settings.
func (d Dir) SaveSettings(ctx context.Context, settings Settings) error {
	return store.Save(ctx, d.Private(), settingsFile, settings)
}

// ForgetSettings lets the next command launch the worker with its own.
func (d Dir) ForgetSettings() error { return d.Unset(settingsFile) }

// Differing names the setting that gives two workers another store or cluster, or "" when they have the same.
func Differing(a, b environ.Values) string {
	for _, name := range []string{"TEMPORAL_ADDRESS", "TEMPORAL_PROFILE", "TEMPORAL_NAMESPACE", "KATER_STORE"} {
		if a[name] != b[name] {
			return name
		}
	}
	return ""
}

const serviceFile = "service-settings"

// ServiceSettings returns the variables of the root's service, and whether one is installed.
func (d Dir) ServiceSettings(ctx context.Context) (environ.Values, bool) {
	settings, err := store.Load[environ.Values](ctx, d.Private(), serviceFile)
	return settings, err == nil
}

// SetServiceSettings keeps those variables. With nil it forgets them.
func (d Dir) SetServiceSettings(ctx context.Context, settings environ.Values) error {
	if settings == nil {
		return d.Unset(serviceFile)
	}
	return store.Save(ctx, d.Private(), serviceFile, settings)
}
