package snowflaketest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The statements about tags, functions, semantic views and policies.

// object is a tag, a function, a semantic view or a policy.
type object struct {
	comment, body string
	// arguments holds each argument's name and type.
	arguments [][]string
}

// guard is a policy on a table. A mask's first column is the one that it covers.
type guard struct {
	policy  string
	columns []string
}

const (
	typeName  = `\w+(?:\([\d,]+\))?`
	signature = `\(((?:WORD ` + typeName + `(?:, WORD ` + typeName + `)*)?)\)`
	policy    = `(MASKING POLICY|ROW ACCESS POLICY) (NAME)`
)

func (s *Server) put(kind, name string, o *object) (*answer, error) {
	if p := parts(name); len(p) != 3 || s.tables[p[0]+"."+p[1]] == nil {
		return nil, missing("Schema", key(name))
	}
	if s.objects[kind] == nil {
		s.objects[kind] = map[string]*object{}
	}
	s.objects[kind][key(name)] = o
	return nil, nil
}

func (s *Server) object(kind, name string) (*object, error) {
	if o := s.objects[kind][key(name)]; o != nil {
		return o, nil
	}
	return &object{}, missing(kind, key(name))
}

// compiles checks an expression over typed arguments.
func (s *Server) compiles(body string, arguments [][]string) error {
	from := "1"
	for _, argument := range arguments {
		from += fmt.Sprintf(", CAST(NULL AS %s) AS %s", argument[2], argument[1])
	}
	return s.selects(body, "(SELECT "+from+")")
}

func (s *Server) selects(expression, from string) error {
	// A function that a user made has a dotted name, and must exist.
	for _, call := range each(`(WORD\.WORD\.WORD)\([^()]*\)`, expression) {
		if _, err := s.object("FUNCTION", call[1]); err != nil {
			return err
		}
		expression = strings.Replace(expression, call[0], "NULL", 1)
	}
	_, err := s.inDuck("SELECT %s FROM %s", expression, from)
	return cmp.Or(check(expression, nil), err)
}

func (s *Server) attach(t *Table, kind, place, name, columns string) error {
	o, err := s.object(kind, name)
	if err == nil && len(o.arguments) != len(parts(columns)) {
		return faultf(3553, "Number of arguments does not match the policy's signature")
	}
	for _, column := range words.FindAllString(columns, -1) {
		_, unknown := t.column(column)
		err = cmp.Or(err, unknown)
	}
	for at, g := range t.guards {
		if at != place && slices.ContainsFunc(parts(columns), func(c string) bool {
			return slices.Contains(g.columns, c) && (at == "" || place == "" || c == at || c == place)
		}) {
			return syntax("a column of %s is in another policy", key(name))
		}
	}
	if _, taken := t.guards[place]; taken {
		return faultf(3549, "Object %s already has a %s. Only one is allowed at a time.", t.Name, kind)
	} else if err == nil {
		t.guards[place] = guard{key(name), parts(columns)}
	}
	return err
}

// Guards returns the body of each policy on a table, by the column that it masks. That of its rows is under "".
func (s *Server) Guards(table string) map[string]string {
	bodies := map[string]string{}
	s.Edit(table, func(t *Table) {
		for place, g := range t.guards {
			bodies[place] = s.objects[kindAt(place)][g.policy].body
		}
	})
	return bodies
}

func kindAt(place string) string {
	return map[bool]string{true: "ROW ACCESS POLICY", false: "MASKING POLICY"}[place == ""]
}

// references lists the attachments that pass a test.
func (s *Server) references(a *answer, passes func(*Table, guard) bool) {
	for _, schema := range s.tables {
		for _, t := range schema {
			for place, g := range t.guards {
				if others, _ := json.Marshal(g.columns[min(len(place), 1):]); passes(t, g) {
					a.add(append(strings.SplitN(g.policy, ".", 3), strings.ReplaceAll(kindAt(place), " ", "_"), t.Database, t.Schema, t.Name, place, string(others))...)
				}
			}
		}
	}
}

func init() {
	statement(`SHOW ROLES`, func(*Server, []string) (*answer, error) {
		return named([]string{"ANALYST", "OWNER", "PUBLIC", "READER"}), nil
	})
	statement(`SHOW (?:USER )?(FUNCTION|TAG|SEMANTIC VIEW|MASKING POLIC|ROW ACCESS POLIC)(?:S|IES) IN SCHEMA (NAME)`, func(s *Server, m []string) (*answer, error) {
		kind, a := strings.Replace(m[1], "POLIC", "POLICY", 1), texts("name", "comment", "arguments")
		if a.columns = a.columns[:2]; kind == "FUNCTION" {
			a = texts("name", "description", "arguments")
		}
		for _, full := range slices.Sorted(maps.Keys(s.objects[kind])) {
			if name, here := strings.CutPrefix(full, key(m[2])+"."); here {
				var types []string
				for _, argument := range s.objects[kind][full].arguments {
					types = append(types, strings.ToUpper(argument[2]))
				}
				a.add([]string{name, s.objects[kind][full].comment, name + "(" + strings.Join(types, ", ") + ") RETURN VARCHAR"}[:len(a.columns)]...)
			}
		}
		_, err := s.inSchema(m[2])
		return a, err
	})
	statement(`CREATE TAG (?:IF NOT EXISTS )?(NAME)`, func(s *Server, m []string) (*answer, error) { return s.put("TAG", m[1], &object{}) })
	statement(`CREATE OR REPLACE FUNCTION (NAME)`+signature+`(?: COPY GRANTS)? RETURNS `+typeName+
		` LANGUAGE (SQL|PYTHON RUNTIME_VERSION = TEXT(?: PACKAGES = \(TEXT(?:, TEXT)*\))? HANDLER = TEXT)(?: COMMENT = (TEXT))? AS (TEXT)`, func(s *Server, m []string) (*answer, error) {
		f := &object{unquote(m[4]), unquote(m[5]), each(`(WORD) (`+typeName+`)`, m[2])}
		if err := s.compiles("("+f.body+")", f.arguments); err != nil && m[3] == "SQL" {
			return nil, err
		}
		return s.put("FUNCTION", m[1], f)
	})
	statement(`CREATE OR REPLACE VIEW (WORD)\.(WORD)\.(WORD) COPY GRANTS COMMENT = (TEXT) AS (.*)`, func(s *Server, m []string) (*answer, error) {
		return nil, s.createView(m[1], m[2], m[3], unquote(m[4]), m[5])
	})
	statement(`CREATE OR REPLACE SEMANTIC VIEW (NAME) TABLES \((WORD) AS (NAME)\) DIMENSIONS \((.*?)\)(?: METRICS \((.*)\))? COMMENT = (TEXT)(?: WITH TAG \((`+pairs+`)\))? COPY GRANTS`,
		func(s *Server, m []string) (*answer, error) {
			err := s.setTags(&Table{tags: map[[2]string]string{}}, "", m[7])
			// With its names and comments taken out, each list is that of a SELECT.
			for _, list := range slices.DeleteFunc(m[4:6:6], func(list string) bool { return list == "" }) {
				for _, label := range each(`(^|, )`+m[2]+`\.WORD AS | COMMENT = TEXT`, list) {
					list = strings.Replace(list, label[0], label[1], 1)
				}
				err = cmp.Or(err, s.selects(list, m[3]+" AS "+m[2]))
			}
			if err != nil {
				return nil, err
			}
			return s.put("SEMANTIC VIEW", m[1], &object{comment: unquote(m[6])})
		})
	statement(`CREATE `+policy+` AS `+signature+` RETURNS (`+typeName+`) -> (.*?)(?: COMMENT = (TEXT))?`, func(s *Server, m []string) (*answer, error) {
		o := &object{unquote(m[6]), m[5], each(`(WORD) (`+typeName+`)`, m[3])}
		switch _, absent := s.object(m[1], m[2]); {
		case absent == nil:
			return nil, faultf(2002, "SQL compilation error:\nObject '%s' already exists.", key(m[2]))
		case len(o.arguments) == 0 || m[4] != map[bool]string{true: o.arguments[0][2], false: "BOOLEAN"}[m[1] == "MASKING POLICY"]:
			return nil, faultf(3520, "Policy function argument and return type mismatch.")
		}
		if err := s.compiles(o.body, o.arguments); err != nil {
			return nil, err
		}
		return s.put(m[1], m[2], o)
	})
	statement(`ALTER `+policy+` SET (?:BODY -> (.*)|COMMENT = (TEXT))`, func(s *Server, m []string) (*answer, error) {
		o, err := s.object(m[1], m[2])
		o.body, o.comment = cmp.Or(m[3], o.body), cmp.Or(unquote(m[4]), o.comment)
		return nil, cmp.Or(err, s.compiles(o.body, o.arguments))
	})
	statement(`DESCRIBE `+policy, func(s *Server, m []string) (*answer, error) {
		o, err := s.object(m[1], m[2])
		a := texts("name", "body")
		a.add(m[2], o.body)
		return a, err
	})
	statement(`DROP (?:(FUNCTION) (NAME)\((?:`+typeName+`(?:, `+typeName+`)*)?\)|(SEMANTIC VIEW|MASKING POLICY|ROW ACCESS POLICY) (NAME))`, func(s *Server, m []string) (*answer, error) {
		kind, name, uses := m[1]+m[3], m[2]+m[4], texts()
		if s.references(uses, func(_ *Table, g guard) bool { return g.policy == key(name) }); len(uses.rows) > 0 {
			return nil, faultf(3531, "Policy %s cannot be dropped/replaced as it is associated with one or more entities.", key(name))
		}
		_, err := s.object(kind, name)
		delete(s.objects[kind], key(name))
		return nil, err
	})
	statement(`DROP VIEW (NAME)`, func(s *Server, m []string) (*answer, error) {
		t, err := s.table(m[1])
		if err != nil {
			return nil, err
		}
		delete(s.tables[t.Database+"."+t.Schema], t.Name)
		return s.inDuck("%s", m[0])
	})

	onTable(`(?:DROP ROW ACCESS POLICY (NAME), )?ADD ROW ACCESS POLICY (NAME) ON \((`+names+`)\)`, func(s *Server, t *Table, m []string) error {
		if t.guards[""].policy == key(m[0]) {
			delete(t.guards, "")
		}
		return s.attach(t, "ROW ACCESS POLICY", "", m[1], m[2])
	})
	onTable(`DROP ROW ACCESS POLICY (NAME)`, func(_ *Server, t *Table, m []string) error {
		if t.guards[""].policy != key(m[0]) {
			return missing("Row access policy", key(m[0]))
		}
		delete(t.guards, "")
		return nil
	})
	onTable(`(?:ALTER|MODIFY) COLUMN (WORD) SET MASKING POLICY (NAME)(?: USING \((`+names+`)\))?( FORCE)?`, func(s *Server, t *Table, m []string) error {
		if m[3] != "" {
			delete(t.guards, stored(m[0]))
		}
		return s.attach(t, "MASKING POLICY", stored(m[0]), m[1], cmp.Or(m[2], m[0]))
	})
	onTable(`(?:ALTER|MODIFY) COLUMN (WORD) UNSET MASKING POLICY`, func(_ *Server, t *Table, m []string) error {
		delete(t.guards, stored(m[0]))
		return nil
	})

	const columns = `policy_db, policy_schema, policy_name, policy_kind, ref_database_name, ref_schema_name, ref_entity_name, ref_column_name, ref_arg_column_names`
	const references = `SELECT ` + columns + ` FROM TABLE\(WORD\.INFORMATION_SCHEMA\.POLICY_REFERENCES\((?:POLICY_NAME => (TEXT)|REF_ENTITY_NAME => (TEXT), REF_ENTITY_DOMAIN => '(?:table|view)')\)\)`
	statement(references+`(?: UNION ALL `+references+`)*`, func(s *Server, m []string) (*answer, error) {
		a := texts(parts(columns)...)
		for _, asked := range each(references, m[0]) {
			table, _ := s.table(unquote(asked[2]))
			s.references(a, func(t *Table, g guard) bool { return t == table || g.policy == key(unquote(asked[1])) })
		}
		return a, s.needWarehouse()
	})
}
