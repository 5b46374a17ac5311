// Package environ reads environment variables from a source that the caller chooses.
package environ

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
)

// Env looks a variable up, and reports whether it is set. The nil Env is this process's own.
type Env func(name string) (value string, set bool)

// Values holds variables by name.
type Values map[string]string

// Parse reads entries of the form NAME=VALUE, as os.Environ gives them.
func Parse(entries []string) Values {
	values := Values{}
	for _, entry := range entries {
		if name, value, found := strings.Cut(entry, "="); found {
			values[name] = value
		}
	}
	return values
}

// Names lists the variables in order.
func (v Values) Names() []string { return slices.Sorted(maps.Keys(v)) }

// Entries undoes Parse.
func (v Values) Entries() []string {
	var entries []string
	for _, name := range v.Names() {
		entries = append(entries, name+"="+v[name])
	}
	return entries
}

// Env returns the environment that has these variables and no others.
func (v Values) Env() Env {
	return func(name string) (string, bool) {
		value, set := v[name]
		return value, set
	}
}

// Lookup returns a variable's value, and whether it is set.
func (e Env) Lookup(name string) (string, bool) {
	if e == nil {
		return os.LookupEnv(name)
	}
	return e(name)
}

// Get returns a variable's value, or "".
func (e Env) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// Or returns an environment in which another supplies the variables that this one lacks.
func (e Env) Or(other Env) Env {
	return func(name string) (string, bool) {
		if value, set := e.Lookup(name); set {
			return value, true
		}
		return other.Lookup(name)
	}
}

// Pick returns those of the named variables that are set.
func (e Env) Pick(names ...string) Values {
	values := Values{}
	for _, name := range names {
		if value, set := e.Lookup(name); set {
			values[name] = value
		}
	}
	return values
}

// Watch returns the same environment, which tells seen the name of each variable that is looked up.
func (e Env) Watch(seen func(name string)) Env {
	return func(name string) (string, bool) {
		seen(name)
		return e.Lookup(name)
	}
}

var reference = regexp.MustCompile(`\$\{([A-Za-z_][A-Za-z0-9_]*)\}`)

// Expand fills in each ${NAME}. missing is one that is not set, as it is written.
func (e Env) Expand(text string) (expanded, missing string) {
	expanded = reference.ReplaceAllStringFunc(text, func(match string) string {
		value, set := e.Lookup(match[2 : len(match)-1])
		if !set {
			missing = match
		}
		return value
	})
	return expanded, missing
}

// NamesIn lists the variables that a text refers to as ${NAME}.
func NamesIn(text string) []string {
	var names []string
	for _, match := range reference.FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// IsReference reports whether a value is ${NAME} and nothing else.
func IsReference(value string) bool { return value != "" && reference.FindString(value) == value }
