package content

import (
	"os"
	"regexp"
	"slices"
)

var variable = regexp.MustCompile(`\$\{([A-Za-z_][A-Za-z0-9_]*)\}`)

// Expand fills in each ${NAME} from the environment. missing is one that is not set, as it is written.
func Expand(text string) (expanded, missing string) {
	expanded = variable.ReplaceAllStringFunc(text, func(match string) string {
		value, set := os.LookupEnv(match[2 : len(match)-1])
		if !set {
			missing = match
		}
		return value
	})
	return expanded, missing
}

func variablesIn(text string) []string {
	var names []string
	for _, match := range variable.FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// IsVariable reports whether a value is ${NAME} and nothing else.
func IsVariable(value string) bool { return value != "" && variable.FindString(value) == value }
