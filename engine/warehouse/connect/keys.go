package connect

import (
	"slices"
	"strings"

	"github.com/kater/kater/engine/warehouse/provider"
	"github.com/kater/kater/engine/warehouse/registry"
)

// Keys holds the text of the keys that say how to reach a warehouse, as a file or a command gave them.
// Which of them make sense depends on the connection's type, whose provider.Config they then fill.
type Keys map[string]string

// KnownKeys implements yamlfile.Keyed.
func (Keys) KnownKeys() []string {
	var names []string
	for _, key := range registry.Keys() {
		names = append(names, key.Name)
	}
	return names
}

// Empty reports whether no key is given.
func (k Keys) Empty() bool {
	for _, value := range k {
		if value != "" {
			return false
		}
	}
	return true
}

// Type returns the only type of warehouse that the keys fit, or "".
func (k Keys) Type() string {
	for _, key := range registry.Keys() {
		if k[key.Name] != "" && len(key.Types) == 1 {
			return key.Types[0]
		}
	}
	return ""
}

// Config returns the keys that a warehouse takes, as its own settings.
func (k Keys) Config(p provider.Provider) provider.Config {
	config := p.NewConfig()
	for _, key := range config.Keys() {
		*key.Value = k[key.Name]
	}
	return config
}

// Update takes the values of a Config.
func (k Keys) Update(config provider.Config) {
	for _, key := range config.Keys() {
		k[key.Name] = *key.Value
	}
}

// check refuses a key that belongs to another type of warehouse, or that is written as in a dbt profile.
func (k Keys) check(p provider.Provider) error {
	var taken []string
	for _, key := range p.NewConfig().Keys() {
		taken = append(taken, key.Name)
	}
	for _, name := range k.KnownKeys() {
		value := k[name]
		if value != "" && !slices.Contains(taken, name) {
			return provider.Faultf(name, "a %s connection takes no %s. Its keys are %s", p.Name(), name, strings.Join(taken, ", "))
		}
		if strings.Contains(value, "{{") && strings.Contains(value, "env_var(") {
			return provider.Faultf(name, "this file has no Jinja. In place of env_var('NAME'), write ${NAME}")
		}
	}
	return nil
}

// gives reports whether a key with a meaning has a value.
func gives(config provider.Config, meaning provider.Meaning) bool {
	return slices.ContainsFunc(config.Keys(), func(key provider.Key) bool { return key.Says == meaning && *key.Value != "" })
}
