package dialect

import (
	"maps"
	"strings"

	"github.com/kater/kater/engine/warehouse"
)

// Call is what decides the type of a function's result.
type Call struct {
	// Args holds the type of each argument, or nil for one that is not known.
	Args []*warehouse.Type
	// WithinDay says that the call names a date part that is shorter than a day.
	WithinDay bool
}

// Arg returns the type of an argument, counted from the end if i is negative, or nil.
func (c Call) Arg(i int) *warehouse.Type {
	if i < 0 {
		i += len(c.Args)
	}
	if i < 0 || i >= len(c.Args) {
		return nil
	}
	return c.Args[i]
}

// Returns works out the type of a call's result, or nil when it cannot.
type Returns func(Call) *warehouse.Type

// Functions holds how to type each function, by its name in upper case.
type Functions map[string]Returns

// With returns the functions and some more, whose names are parted by spaces.
func (f Functions) With(names string, returns Returns) Functions {
	more := maps.Clone(f)
	for name := range strings.FieldsSeq(names) {
		more[name] = returns
	}
	return more
}

// Always is for functions with one type of result.
func Always(t *warehouse.Type) Returns { return func(Call) *warehouse.Type { return t } }

// LikeArgument is for functions whose result has the type of one argument.
func LikeArgument(i int) Returns { return func(c Call) *warehouse.Type { return c.Arg(i) } }

// amongArguments is for functions that return one of their arguments, from a position on.
func amongArguments(from int) Returns {
	return func(c Call) *warehouse.Type { return warehouse.Common(c.Args[min(from, len(c.Args)):]...) }
}

// sum is as wide as the warehouse needs, so only the class of its argument is kept.
func sum(c Call) *warehouse.Type {
	switch class := warehouse.ClassOf(c.Arg(0)); {
	case class == warehouse.ClassBoolean, class == warehouse.ClassInteger:
		return warehouse.IntegerType
	case class.Quantity():
		return c.Arg(0)
	}
	return nil
}

func average(c Call) *warehouse.Type {
	switch class := warehouse.ClassOf(c.Arg(0)); {
	case class.Amount():
		return warehouse.FloatType
	case class == warehouse.ClassInterval, class == warehouse.ClassTimestamp:
		return c.Arg(0)
	}
	return nil
}

// changedText keeps how its argument compares.
func changedText(c Call) *warehouse.Type {
	if warehouse.ClassOf(c.Arg(0)) == warehouse.ClassText {
		return c.Arg(0)
	}
	return warehouse.TextType
}

// truncated is a timestamp, whether it starts from a date or from a timestamp.
func truncated(c Call) *warehouse.Type {
	switch class := warehouse.ClassOf(c.Arg(1)); {
	case c.Arg(2) != nil: // the zone to truncate in
		return warehouse.InstantType
	case class == warehouse.ClassDate, class == warehouse.ClassText:
		return warehouse.TimestampType
	}
	return c.Arg(1)
}

// StandardFunctions are those whose result has the same type on each warehouse that has them.
var StandardFunctions = Functions{}.
	With(`COALESCE IFNULL NVL GREATEST LEAST MOD`, amongArguments(0)).
	With(`IF IFF NVL2`, amongArguments(1)).
	With(`MIN MAX ANY_VALUE FIRST LAST ARBITRARY ARG_MIN ARG_MAX ARGMIN ARGMAX MIN_BY MAX_BY FIRST_VALUE LAST_VALUE NTH_VALUE LAG LEAD
		NULLIF ZEROIFNULL NULLIFZERO ABS ROUND TRUNC CEIL CEILING FLOOR`, LikeArgument(0)).
	With(`SUM`, sum).
	With(`AVG MEAN`, average).
	With(`COUNT COUNT_IF COUNTIF APPROX_COUNT_DISTINCT ROW_NUMBER RANK DENSE_RANK NTILE LENGTH CHAR_LENGTH POSITION STRPOS DATEDIFF DATE_DIFF
		YEAR ISOYEAR QUARTER MONTH WEEK WEEKOFYEAR YEARWEEK DAY DAYOFMONTH DAYOFWEEK DAYOFYEAR HOUR MINUTE`, Always(warehouse.IntegerType)).
	With(`EXTRACT DATE_PART`, Always(warehouse.DecimalType)).
	With(`SQRT LN EXP POWER POW STDDEV STDDEV_POP STDDEV_SAMP VARIANCE VAR_POP VAR_SAMP CORR PERCENT_RANK CUME_DIST EPOCH`, Always(warehouse.FloatType)).
	With(`LOWER UPPER TRIM LTRIM RTRIM SUBSTR SUBSTRING LEFT RIGHT REPLACE SPLIT_PART LPAD RPAD INITCAP REGEXP_REPLACE`, changedText).
	With(`CONCAT CONCAT_WS MD5 STRFTIME TO_CHAR TO_VARCHAR MONTHNAME DAYNAME STRING_AGG LISTAGG`, Always(warehouse.TextType)).
	With(`BOOL_AND BOOL_OR EVERY BOOLAND_AGG BOOLOR_AGG`, Always(warehouse.BooleanType)).
	With(`DATE TO_DATE TRY_TO_DATE MAKE_DATE DATE_FROM_PARTS LAST_DAY TODAY CURRENT_DATE`, Always(warehouse.DateType)).
	With(`NOW CURRENT_TIMESTAMP TO_TIMESTAMP`, Always(warehouse.InstantType)).
	With(`LOCALTIMESTAMP MAKE_TIMESTAMP STRPTIME TRY_STRPTIME`, Always(warehouse.TimestampType)).
	With(`CURRENT_TIME LOCALTIME`, Always(warehouse.TimeOfDayType)).
	With(`CURRENT_USER CURRENT_ROLE SESSION_USER`, Always(warehouse.TextType)).
	With(`DATE_TRUNC`, truncated).
	With(`AGE MAKE_INTERVAL JUSTIFY_INTERVAL JUSTIFY_HOURS JUSTIFY_DAYS`, Always(warehouse.IntervalType)).
	With(`ARRAY_AGG LIST`, Always(warehouse.ArrayType)).
	With(`JSON_AGG JSONB_AGG TO_JSONB PARSE_JSON`, Always(warehouse.JSONType)).
	// These stand after a comparison's sign, and are no values.
	With(`ANY SOME ALL`, Always(warehouse.OtherType))
