package dialect

import (
	"strings"
	"testing"

	"github.com/kater/kater/engine/model/katersql"
)

// Whatever a dialect quotes and escapes, the lexer reads back with that dialect's flavor.
func TestQuotedNamesAndLiteralsReadBack(t *testing.T) {
	backslashes := strings.NewReplacer(`\`, `\\`, `'`, `\'`)
	for _, c := range []struct {
		traits Traits
		want   string
	}{
		{Traits{Escapes: StandardEscapes}, "f(\"a\"\"b`c\", 'it''s \\')"},
		{Traits{Flavor: katersql.Flavor{Backticks: true, BackslashEscapes: true}, Escapes: backslashes}, "f(`a\"b``c`, 'it\\'s \\\\')"},
	} {
		const name = "a\"b`c"
		c.traits.Fold = strings.ToLower
		sql := "f(" + c.traits.Quote(name) + ", " + c.traits.String(`it's \`) + ")"
		if sql != c.want {
			t.Errorf("wrote %s, want %s", sql, c.want)
		}
		call, err := katersql.ParseExpr(katersql.Whole(sql, c.traits.Flavor))
		if err != nil {
			t.Fatal(err)
		}
		if len(call.Args) != 2 || call.Args[0].Path.Last().Name != name || call.Args[1].Kind != katersql.String {
			t.Errorf("%s reads back as %+v", sql, call.Args)
		}
	}
}
