package postgres

import (
	"slices"
	"testing"

	"github.com/kater/kater/engine/warehouse"
)

func TestATypeIsReadFromItsSyntax(t *testing.T) {
	type facts struct {
		class           warehouse.Class
		sql             string
		zoned, bytewise bool
	}
	for written, want := range map[string]facts{
		"timestamp(3) with time zone":           {warehouse.ClassTimestamp, "timestamp(3) with time zone", true, true},
		"TIMESTAMP WITHOUT TIME ZONE":           {warehouse.ClassTimestamp, "TIMESTAMP WITHOUT TIME ZONE", false, true},
		"timestamps.kind":                       {warehouse.ClassUnknown, "timestamps.kind", false, true},
		"numeric(5,-2)":                         {warehouse.ClassDecimal, "numeric(5,-2)", false, true},
		"numeric(9)":                            {warehouse.ClassInteger, "numeric(9)", false, true},
		"interval day to second(3)":             {warehouse.ClassInterval, "interval day to second(3)", false, true},
		"character(2)":                          {warehouse.ClassText, "character(2)", false, false},
		"character varying(2)[]":                {warehouse.ClassArray, "character varying(2)[]", false, true},
		"public.citext FROM EXTENSION citext":   {warehouse.ClassText, "public.citext", false, false},
		"public.date AS ENUM ('a', 'b)')":       {warehouse.ClassEnum, "public.date", false, true},
		"text COLLATE public.ci (locale = 'x')": {warehouse.ClassText, "text", false, false},
	} {
		parsed := types.Parse(written)
		if got := (facts{parsed.Class, parsed.SQL, parsed.Zoned, parsed.Bytewise()}); got != want {
			t.Errorf("%s is %+v, want %+v", written, got, want)
		}
	}
}

func TestATypeIsMadeAfterThoseInsideIt(t *testing.T) {
	got := types.Parse(`s.pair AS ("N" numeric(4,1), m s.mood AS ENUM ('a')[])[]`).Setup
	want := []string{
		"CREATE SCHEMA IF NOT EXISTS s", "CREATE TYPE s.mood AS ENUM ('a')",
		"CREATE SCHEMA IF NOT EXISTS s", `CREATE TYPE s.pair AS ("N" numeric(4,1), m s.mood[])`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func FuzzParseType(f *testing.F) {
	for _, seed := range []string{"numeric(5,-2)[][3]", "a.b AS (c d AS RANGE (subtype = e) COLLATE f (g))", `STRUCT("a" MAP(b, c))`, "x FROM EXTENSION"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, written string) {
		if types.Write(types.Parse(written)) == "" {
			t.Errorf("%q has no counterpart", written)
		}
	})
}
