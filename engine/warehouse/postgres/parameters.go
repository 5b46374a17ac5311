package postgres

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	osuser "os/user"
	"slices"
	"strings"

	"github.com/jackc/pgservicefile"

	"github.com/kater/kater/engine/base/disk"
	"github.com/kater/kater/engine/base/environ"
)

// This file completes a connection as libpq does: the address outranks the service file, which outranks the PG* variables.

// parameter is one of libpq's keywords, or a setting of the server's.
type parameter string

const (
	host        parameter = "host"
	port        parameter = "port"
	database    parameter = "dbname"
	user        parameter = "user"
	password    parameter = "password"
	service     parameter = "service"
	serviceFile parameter = "servicefile"
)

type parameters map[parameter]string

// known lists the parameters that a variable can give, and those that change how the server is reached but not what it shows.
// Any other may change what it shows, as options=-crole=x and search_path do.
var known = []struct {
	parameter   parameter
	variable    string
	choosesData bool
}{
	{host, "PGHOST", true}, {port, "PGPORT", true}, {database, "PGDATABASE", true}, {user, "PGUSER", true}, {"options", "PGOPTIONS", true},
	{password, "PGPASSWORD", false}, {"passfile", "PGPASSFILE", false}, {service, "PGSERVICE", false}, {serviceFile, "PGSERVICEFILE", false},
	{"application_name", "PGAPPNAME", false}, {"connect_timeout", "PGCONNECT_TIMEOUT", false}, {"timezone", "PGTZ", false},
	{"sslmode", "PGSSLMODE", false}, {"sslkey", "PGSSLKEY", false}, {"sslcert", "PGSSLCERT", false}, {"sslcertmode", "PGSSLCERTMODE", false},
	{"sslsni", "PGSSLSNI", false}, {"sslrootcert", "PGSSLROOTCERT", false}, {"sslpassword", "PGSSLPASSWORD", false},
	{"sslnegotiation", "PGSSLNEGOTIATION", false}, {"target_session_attrs", "PGTARGETSESSIONATTRS", false},
	{"min_protocol_version", "PGMINPROTOCOLVERSION", false}, {"max_protocol_version", "PGMAXPROTOCOLVERSION", false},
	{"channel_binding", "PGCHANNELBINDING", false}, {"require_auth", "PGREQUIREAUTH", false},
	{"krbsrvname", "", false}, {"krbspn", "", false},
}

func (p parameter) choosesData() bool {
	for _, k := range known {
		if k.parameter == p {
			return k.choosesData
		}
	}
	return true
}

// named returns the parameter that a keyword stands for.
func named(keyword string) parameter {
	if keyword == "database" {
		return database
	}
	return parameter(keyword)
}

// set gives a parameter a value, unless that is empty.
func (p parameters) set(name parameter, value string) {
	if value != "" {
		p[name] = value
	}
}

// complete returns the parameters with all that the environment, the service file and the defaults add.
func (p parameters) complete(env environ.Env) (parameters, error) {
	all := parameters{}
	for _, k := range known {
		if _, given := p[k.parameter]; !given && k.variable != "" {
			all.set(k.parameter, env.Get(k.variable))
		}
	}
	if entry := cmp.Or(p[service], all[service]); entry != "" {
		file := cmp.Or(p[serviceFile], all[serviceFile], disk.ExpandHome("~/.pg_service.conf"))
		if err := all.readService(file, entry); err != nil {
			return nil, err
		}
	}
	maps.Copy(all, p)
	delete(all, service)
	delete(all, serviceFile)

	if all[host] == "" {
		all[host] = defaultHost()
	}
	if all[user] == "" {
		account, err := osuser.Current()
		if err != nil {
			return nil, errors.New("url names no user, and this machine's account has no name to use")
		}
		all[user] = account.Username
	}
	all[port] = cmp.Or(all[port], "5432")
	all[database] = cmp.Or(all[database], all[user])
	return all, nil
}

func (p parameters) readService(file, entry string) error {
	services, err := pgservicefile.ReadServicefile(file)
	if err != nil {
		// The library's own message may quote a password.
		return fmt.Errorf("the service file %s cannot be read", file)
	}
	found, err := services.GetService(entry)
	if err != nil {
		return fmt.Errorf("%s has no [%s]", file, entry)
	}
	for keyword, value := range found.Settings {
		p[named(keyword)] = value
	}
	return nil
}

// defaultHost returns the folder in which a local server keeps its socket, as the driver would choose it.
func defaultHost() string {
	for _, folder := range []string{"/var/run/postgresql", "/private/tmp", "/tmp"} {
		if _, err := os.Stat(folder); err == nil {
			return folder
		}
	}
	return "localhost"
}

var escapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`)

// pairs writes the chosen parameters as keyword='value', in order.
func (p parameters) pairs(chosen func(parameter) bool) []string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(p)) {
		if chosen(name) {
			pairs = append(pairs, string(name)+"='"+escapes.Replace(p[name])+"'")
		}
	}
	return pairs
}

func (p parameters) identity() []string { return p.pairs(parameter.choosesData) }
