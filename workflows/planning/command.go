package planning

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/build"
	"github.com/kater/kater/engine/model/selector"
)

// Options holds what a command line says.
type Options interface {
	// Bind declares its flags.
	Bind(*pflag.FlagSet)
	// TakeWords takes the words that are not flags.
	TakeWords([]string) error
	// Check refuses options that are wrong whatever the root holds.
	Check() error
}

// Command is the options of a command that starts a job. A person's command line and a declared job's are read into the same one.
type Command interface {
	Options
	// Submission prepares its job, once Check has passed.
	Submission(context.Context, *Planner) (*Submission, error)
}

// NewCommand returns the empty options of a command such as "catalog sync", or nil when that starts no job.
func NewCommand(name string) Command {
	switch name {
	case "sync":
		return &SyncCommand{}
	case build.Build, build.Run, build.Test:
		return &BuildCommand{Which: name}
	case "retry":
		return &RetryCommand{}
	case "show":
		return &ShowCommand{}
	case "compare":
		return &CompareCommand{}
	case "review":
		return &ReviewCommand{}
	case "backtest":
		return &BacktestCommand{}
	case "figure trend":
		return &TrendCommand{}
	case "figure explain":
		return &ExplainCommand{}
	case "catalog sync":
		return &CatalogSyncCommand{}
	case "catalog pull":
		return &CatalogPullCommand{}
	case "new app":
		return &NewAppCommand{}
	case "debug":
		return &DebugCommand{}
	}
	return nil
}

// Declared is the command of a job in kater.config.yaml.
type Declared struct {
	Command
	// Scope is what --scope said, or "".
	Scope string
}

// ParseCommand reads a declared job's arguments.
func ParseCommand(args []string) (Declared, error) {
	var declared Declared
	for _, arg := range args {
		if slices.Contains([]string{"&&", "||", "|", ";", ">", ">>"}, arg) {
			return declared, diag.Usagef("no shell reads a command, so it cannot hold %s. To run a second command, declare a job with after", arg)
		}
	}
	flags := pflag.NewFlagSet("kater", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&declared.Scope, "scope", "", "")
	// These only shape what a terminal shows.
	flags.Bool("json", false, "")
	flags.Bool("detach", false, "")
	flags.String("wait", "", "")
	flags.String("kater-root", "", "")

	// Those flags may stand before the command's name, and between its words.
	flags.SetInterspersed(false)
	var name []string
	for len(name) < 2 && declared.Command == nil && flags.Parse(args) == nil && flags.NArg() > 0 {
		name = append(name, flags.Arg(0))
		args = flags.Args()[1:]
		declared.Command = NewCommand(strings.Join(name, " "))
	}
	if declared.Command == nil {
		return declared, diag.Usagef("kater %s is not a job, so it cannot be scheduled", strings.Join(name, " "))
	}

	flags.SetInterspersed(true)
	declared.Bind(flags)
	if err := flags.Parse(args); err != nil {
		return declared, diag.Usagef("%v", ExplainFlag(flags, err))
	}
	if err := declared.TakeWords(flags.Args()); err != nil {
		return declared, err
	}
	return declared, declared.Check()
}

// ExplainFlag adds the nearest flag to the fault for one that is unknown.
func ExplainFlag(flags *pflag.FlagSet, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok || unknown.GetSpecifiedShortnames() != "" {
		return err
	}
	var known []string
	flags.VisitAll(func(flag *pflag.Flag) { known = append(known, flag.Name) })
	return fmt.Errorf("%w.%s", err, strings.Replace(diag.Suggest(unknown.GetSpecifiedName(), known), `"`, `"--`, 1))
}

// plain is a command with no flag and no word.
type plain struct{}

func (plain) Bind(*pflag.FlagSet) {}
func (plain) Check() error        { return nil }

func (plain) TakeWords(words []string) error {
	if len(words) > 0 {
		return diag.Usagef("it did not expect %q. Put quotes around a value that has spaces", words[0])
	}
	return nil
}

// Selecting holds the flags of the shared selector.
type Selecting struct {
	plain
	selector.Selection
}

// Bind implements Command.
func (s *Selecting) Bind(flags *pflag.FlagSet) {
	flags.StringArrayVarP(&s.Select, "select", "s", nil, "what to work on, as dbt selects: NAME, KIND.NAME, a path, tag:TAG, +x, x+ and more")
	flags.StringArrayVar(&s.Exclude, "exclude", nil, "what to leave out, in the same words as --select")
	flags.StringVar(&s.State, "state", "", "what state:modified and state:new compare with: a folder with a manifest.json, or git:REF")
}

// TakeWords implements Command. As in dbt, words after the flags are more of --select.
func (s *Selecting) TakeWords(words []string) error {
	if len(s.Select) == 0 || len(s.Exclude) > 0 {
		return s.plain.TakeWords(words)
	}
	s.Select = append(s.Select, words...)
	return nil
}

// bindInputs declares the flags that set a workspace's parameters and filters.
func bindInputs(flags *pflag.FlagSet, parameters, filters *[]string) {
	flags.StringArrayVar(parameters, "parameter", nil, "set a parameter, as NAME=VALUE, and turn on the optional filters that read it")
	flags.StringArrayVar(filters, "filter", nil, "turn on an optional filter")
}

// firstGiven returns the first of some flags that the command line has, or "".
func firstGiven(flags *pflag.FlagSet, names ...string) string {
	if i := slices.IndexFunc(names, flags.Changed); i >= 0 {
		return names[i]
	}
	return ""
}
