package snowflake

import (
	"regexp"
	"testing"

	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/engine/warehouse/catalogplan"
)

func TestRestoreAttachesThePoliciesThatAnApplyMakes(t *testing.T) {
	t.Parallel()
	columns := []warehouse.Column{{Name: "REGION", Type: "VARCHAR(2)"}, {Name: "EMAIL", Type: "VARCHAR(80)"}}
	table := catalogplan.Table{
		Relation: warehouse.Relation{Database: "SHOP", Schema: "SALES", Table: "ORDERS"}, Protect: true,
		Filters: []catalogplan.Rule{{Name: "own", Text: []string{"", " = 'FR'"}, Reads: []string{"REGION"}}},
		Masks:   []catalogplan.Rule{{Name: "hide", Column: "EMAIL", Text: []string{"'***'"}}},
	}
	request := catalogplan.Request{Wanted: &catalogplan.Wanted{Owner: "me", Tables: []catalogplan.Table{table}}, Traits: Dialect{}.Traits()}
	restore := catalog{}.Restore(request, table, columns)
	for _, want := range []string{
		`(?s)ALTER <rebuilt kind> "<rebuilt database>"."<rebuilt schema>"."<rebuilt table>" ADD ROW ACCESS POLICY SHOP.SALES.KATER_OWN_\w{8} ON \(REGION\);.*` +
			`MODIFY COLUMN EMAIL SET MASKING POLICY SHOP.SALES.KATER_HIDE_\w{8};`,
		`POLICY_KIND = 'MASKING_POLICY' AND TAG_NAME IS NULL AND REF_COLUMN_NAME = 'EMAIL'`,
		`DROP ROW ACCESS POLICY SHOP.SALES.EARLIER, ADD ROW ACCESS POLICY SHOP.SALES.KATER_OWN_\w{8} ON \(REGION\)', 'SHOP.SALES.EARLIER', earlier\)`,
		`SET MASKING POLICY SHOP.SALES.KATER_HIDE_\w{8} FORCE`,
	} {
		if !regexp.MustCompile(want).MatchString(restore) {
			t.Errorf("no %s in\n%s", want, restore)
		}
	}
}
