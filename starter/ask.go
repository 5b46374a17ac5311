package starter

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/starter/term"
)

// asker fills in what the flags leave out, when there is a terminal to ask on.
type asker struct {
	ctx context.Context
	// command is the one that asks, and otherwise ends its message when there is no terminal.
	command, otherwise string
	prompts            io.Writer
	// lines is nil when there is nobody to ask.
	lines *bufio.Reader
	err   error
}

func (c *cli) asker(ctx context.Context, command, otherwise string, mayAsk bool) *asker {
	a := &asker{ctx: ctx, command: command, otherwise: otherwise, prompts: c.Err}
	if mayAsk && term.Width(c.In) > 0 {
		a.lines = bufio.NewReader(c.In)
	}
	return a
}

// ask sets a value that is still empty. fallback is the default, and "" when there is none.
func (a *asker) ask(value *string, flag, question, fallback string) {
	for *value == "" && a.err == nil {
		if a.lines == nil {
			if *value = fallback; fallback == "" {
				a.err = diag.Usagef("%s needs %s, or a terminal to ask on. %s", a.command, flag, a.otherwise)
			}
			return
		}
		if fallback != "" {
			question += " [" + fallback + "]"
		}
		fmt.Fprint(a.prompts, question+": ")
		typed := make(chan error, 1)
		var line string
		go func() {
			var err error
			line, err = a.lines.ReadString('\n')
			typed <- err
		}()
		select {
		case <-a.ctx.Done():
			a.err = a.ctx.Err()
		case err := <-typed:
			if *value = cmp.Or(strings.TrimSpace(line), fallback); err != nil {
				a.err = diag.Usagef("%s needs %s", a.command, flag)
			}
		}
	}
}

func (a *asker) askOptional(value *string, question, none string) {
	if a.ask(value, question, question, none); *value == none {
		*value = ""
	}
}
