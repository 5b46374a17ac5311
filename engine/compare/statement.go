package compare

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kater/kater/engine/dialect"
	"github.com/kater/kater/engine/warehouse"
)

// The statement stacks both sides and groups them by key, which pairs NULL keys and counts repeated ones.
// Its rows have these columns, then the keys, then each value's left, right and count of differences.
const (
	colPart = iota
	colLeftRows
	colRightRows
	colOnlyLeft
	colOnlyRight
	colRepeated
	colKeys
)

// The parts of the statement's answer.
const (
	partDifference = iota
	partAlike
	partTotals
)

// buckets is how finely narrowing cuts the rows. A hundred changed rows then leave under 1% of the rest to be paired.
const buckets = 1 << 14

// statement writes one pair's SQL.
type statement struct {
	layout
	traits *dialect.Traits
	// sides holds each side's SQL, and widths how many columns it has.
	sides  [2]string
	widths [2]int
	// narrow says that only the buckets whose sums of row hashes differ are paired.
	narrow bool
	steps  []string
}

// numbered returns a format once for each of n numbers, which %[1]d stands for.
func numbered(format string, n int) []string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return parts
}

func list(parts ...[]string) string { return strings.Join(slices.Concat(parts...), ", ") }

func by(clause string, parts ...[]string) string {
	if all := list(parts...); all != "" {
		return " " + clause + " " + all
	}
	return ""
}

func one(part string) []string { return []string{part} }

func (s *statement) with(name, sql string) { s.steps = append(s.steps, name+" AS "+sql) }
func (s *statement) k() []string           { return numbered("k%d", len(s.keys)) }
func (s *statement) v() []string           { return numbered("v%d", len(s.values)) }

func (s *statement) sql() string {
	for side, name := range [2]string{"left", "right"} {
		var columns []string
		for i, c := range slices.Concat(s.keys, s.values) {
			columns = append(columns, c.sql[side]+" AS "+slices.Concat(s.k(), s.v())[i])
		}
		lazily := ""
		if s.narrow {
			lazily = "NOT MATERIALIZED "
		}
		s.with("kater__"+name, fmt.Sprintf("%s(SELECT %s FROM (\n%s\n) AS q (%s))", lazily, list(columns), s.sides[side], list(numbered("c%d", s.widths[side]))))
	}
	only, leftRows, rightRows := "", "SUM(nl)", "SUM(nr)"
	if s.narrow {
		only, leftRows, rightRows = s.narrowing(), "(SELECT SUM(n) FROM kater__left_sums)", "(SELECT SUM(n) FROM kater__right_sums)"
	}
	s.with("kater__both", "(SELECT 0 AS side, * FROM kater__left"+only+" UNION ALL SELECT 1, * FROM kater__right"+only+")")
	if s.keyed {
		s.byKey()
	} else {
		s.asMultisets()
	}
	n := len(s.values)
	cells := numbered("l%[1]d, r%[1]d, d%[1]d", n)
	row := list(one("nl, nr, only_left, only_right, repeated"), s.k(), cells)
	differs := strings.Join(append(one("only_left + only_right + repeated > 0"), numbered("d%d > 0", n)...), " OR ")
	order := by("ORDER BY", numbered("k%d NULLS FIRST", len(s.keys)), numbered("COALESCE(l%[1]d, r%[1]d) NULLS FIRST", n)[:min(n, s.sortedValues())])
	return "WITH " + strings.Join(s.steps, ",\n") + fmt.Sprintf(`
(SELECT %d AS part, %s FROM kater__judged WHERE %s%s LIMIT %d)
UNION ALL (SELECT %d, %[2]s FROM kater__judged WHERE NOT (%[3]s)%[4]s LIMIT %[7]d)
UNION ALL (SELECT %[8]d, %s FROM kater__judged)
ORDER BY 1`, partDifference, row, differs, order, MostDifferences, partAlike, MostAlike, partTotals,
		list([]string{leftRows, rightRows, "SUM(only_left), SUM(only_right), SUM(repeated)"}, slices.Repeat(one("NULL"), len(s.keys)), numbered("NULL, NULL, SUM(d%d)", n)))
}

// sortedValues is how many value columns it takes, beside the keys, to give rows one order.
func (s *statement) sortedValues() int {
	if s.keyed {
		return 0
	}
	return len(s.values)
}

// sideValues picks each value of each side out of a group that has at most one row of that side.
func (s *statement) sideValues() []string {
	pick := "MAX"
	if s.traits.Hashes {
		pick = "ANY_VALUE" // DuckDB's skips NULL, and compares nothing
	}
	return numbered(pick+"(CASE WHEN side = 0 THEN v%[1]d END) AS l%[1]d, "+pick+"(CASE WHEN side = 1 THEN v%[1]d END) AS r%[1]d", len(s.values))
}

// same returns the condition that a pair's two values of a column are the same.
func (s *statement) same(i int) string {
	l, r := fmt.Sprint("l", i), fmt.Sprint("r", i)
	return "COALESCE(" + s.values[i].rule.SQL(s.traits, s.values[i].class, l, r) + ", " + l + " IS NULL AND " + r + " IS NULL)"
}

func (s *statement) byKey() {
	s.with("kater__paired", "(SELECT "+list(s.k(), one("SUM(1 - side) AS nl, SUM(side) AS nr"), s.sideValues())+" FROM kater__both"+by("GROUP BY", s.k())+")")
	flags := []string{
		"*", "CASE WHEN nl = 1 AND nr = 0 THEN 1 ELSE 0 END AS only_left", "CASE WHEN nl = 0 AND nr = 1 THEN 1 ELSE 0 END AS only_right",
		"CASE WHEN nl > 1 OR nr > 1 THEN 1 ELSE 0 END AS repeated",
	}
	for i := range s.values {
		flags = append(flags, fmt.Sprintf("CASE WHEN nl <> 1 OR nr <> 1 OR %s THEN 0 ELSE 1 END AS d%d", s.same(i), i))
	}
	s.with("kater__judged", "(SELECT "+list(flags)+" FROM kater__paired)")
}

// asMultisets first cancels the rows that are equal. It then sorts what is left of each side, and pairs those
// rows by position, so that numbers that are only near one another cancel too.
func (s *statement) asMultisets() {
	n := len(s.values)
	s.with("kater__net", "(SELECT "+list(s.k(), s.v(), one("SUM(1 - side) AS nl, SUM(side) AS nr"))+" FROM kater__both"+by("GROUP BY", s.k(), s.v())+")")
	paired := "SELECT " + list(s.k(), one("nl, nr")) + " FROM kater__net"
	if n > 0 {
		side := "CASE WHEN nl > nr THEN 0 ELSE 1 END"
		// Sorting coarsely first keeps a last-digit difference in one column from deciding the order.
		coarse := numbered("ROUND("+s.traits.Cast("v%d", warehouse.Float)+" * 1000)", n-1)
		s.with("kater__rest", "(SELECT "+list(s.k(), s.v(), one(side+" AS side, ABS(nl - nr) AS n"),
			one("ROW_NUMBER() OVER ("+by("PARTITION BY", one(side), s.k())+by("ORDER BY", coarse, s.v()[n-1:], s.v()[:n-1])+") AS place"))+" FROM kater__net WHERE nl <> nr)")
		paired = "SELECT " + list(s.k(), one("LEAST(nl, nr) AS nl, LEAST(nl, nr) AS nr"), numbered("v%[1]d AS l%[1]d, v%[1]d AS r%[1]d", n)) + " FROM kater__net WHERE nl > 0 AND nr > 0" +
			" UNION ALL SELECT " + list(s.k(), one("SUM((1 - side) * n), SUM(side * n)"), s.sideValues()) + " FROM kater__rest" + by("GROUP BY", s.k(), one("place"))
	}
	s.with("kater__paired", "("+paired+")")
	same := one("TRUE")
	for i := range s.values {
		same = append(same, s.same(i))
	}
	s.with("kater__matched", "(SELECT *, CASE WHEN "+strings.Join(same, " AND ")+" THEN LEAST(nl, nr) ELSE 0 END AS matched FROM kater__paired)")
	s.with("kater__judged", "(SELECT "+list(one("*, nl - matched AS only_left, nr - matched AS only_right, 0 AS repeated"), numbered("0 AS d%d", n))+" FROM kater__matched)")
}

// narrowing adds the steps that find the buckets worth pairing, and returns the WHERE that keeps them.
// Those are the buckets whose sums differ, those with a repeated key, and a few more for the rows alike.
func (s *statement) narrowing() string {
	hashed := func(columns []column, names []string) (inputs []string) {
		for i, c := range columns {
			// DuckDB folds a 128-bit number in half, which gives 0 and -1 one hash.
			if inputs = append(inputs, names[i]); c.wide {
				inputs = append(inputs, s.traits.Cast(names[i], warehouse.Float))
			}
		}
		return inputs
	}
	// Rows that may pair must share a bucket, so it depends only on what compares exactly.
	bucket := fmt.Sprintf("hash(%s) %% %d", list(s.k()), buckets)
	repeats := by("GROUP BY", s.k()) + " HAVING COUNT(*) > 1"
	if first := s.keys[0]; len(s.keys) == 1 && first.class == warehouse.ClassInteger && !first.wide {
		// Ids are mostly dense, so one bit for each, 64 to a group, finds repeats with far fewer groups.
		bucket = fmt.Sprintf("hash(k0 >> 6) %% %d", buckets)
		repeats = " GROUP BY k0 >> 6 HAVING COUNT(*) > COALESCE(bit_count(bit_or(CAST(1 AS UBIGINT) << CAST(k0 & 63 AS UBIGINT))), 1)"
	}
	row := "hash(hash(" + list(hashed(s.keys, s.k()), hashed(s.values, s.v())) + "))"
	for _, side := range []string{"left", "right"} {
		s.with("kater__"+side+"_sums", "MATERIALIZED (SELECT "+bucket+" AS bucket, COUNT(*) AS n, SUM("+row+") AS total FROM kater__"+side+" GROUP BY 1)")
	}
	suspects := "SELECT bucket FROM kater__left_sums AS l FULL JOIN kater__right_sums AS r USING (bucket) WHERE (l.n, l.total) IS DISTINCT FROM (r.n, r.total)" +
		fmt.Sprintf(" UNION ALL (SELECT bucket FROM kater__left_sums JOIN kater__right_sums USING (bucket, n, total) ORDER BY bucket LIMIT %d)", MostAlike)
	if s.keyed {
		// Where the sums agree, the right side repeats what the left does.
		suspects += " UNION ALL SELECT " + bucket + " FROM kater__left" + repeats
	}
	s.with("kater__suspects", "MATERIALIZED ("+suspects+")")
	return " WHERE " + bucket + " IN (SELECT bucket FROM kater__suspects)"
}
