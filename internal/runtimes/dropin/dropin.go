// Package dropin works out what to judge and what to run when jail stands in
// for bash.
package dropin

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/term"

	"github.com/jail-sandbox/jail/guard"
	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/front"
	"github.com/jail-sandbox/jail/internal/inherit"
	"github.com/jail-sandbox/jail/internal/runtimes"
	"github.com/jail-sandbox/jail/profiles"
)

const (
	bash = "bash"
	// maxArgument is below Linux's limit on the length of one argument.
	maxArgument = 100_000
)

// A Plan is one call of jail-bash.
type Plan struct {
	Policy         *profiles.Policy
	Session, Agent string
	// Script is what the gate judges, with Args as $0, $1 and so on. If it is
	// nil, the gate judges Shell.
	Script *string
	Args   []string
	// Shell is the command line that runs.
	Shell []string
	// Finish, if set, is to be called after the run.
	Finish func() error
}

// ErrClosed marks a script file that the policy does not let a command read.
var ErrClosed = errors.New("refused")

// Prepare reads bash's arguments, and the script that they lead to.
func Prepare(args []string) (*Plan, error) {
	v, err := parseArguments(args)
	if err != nil {
		return nil, err
	}
	if len(args) == 1 && len(v.operands) == 1 && !namesScriptFile(args[0]) {
		// Claude Code gives its shell prefix the whole command as one word.
		v.letters = "c"
	}
	p := &Plan{Session: os.Getenv("JAIL_SESSION"), Agent: os.Getenv("JAIL_AGENT"), Shell: append([]string{bash}, args...)}
	if v.has("c") && !v.informational {
		return p, p.planCommand(v)
	}
	if err := p.load(startDir()); err != nil {
		return nil, err
	}
	switch {
	case v.informational:
		return p, nil
	case len(v.operands) > 0 && !v.has("s"):
		return p, p.planFile(v)
	case term.IsTerminal(int(os.Stdin.Fd())):
		return p, nil
	}
	script, err := readScript(os.Stdin)
	if err != nil {
		return nil, fmt.Errorf("standard input: %w", err)
	}
	return p, p.planText(v, script, append([]string{bash}, v.operands...))
}

func (p *Plan) load(dir string) (err error) {
	p.Policy, err = front.LoadPolicy(profiles.Options{Dir: dir}, p.Session)
	return err
}

// startDir is where to look for the workspace, or "" for the current folder.
// npm runs a dependency's scripts in a folder that the dependency wrote.
func startDir() string {
	project := os.Getenv("npm_config_local_prefix")
	if here, err := os.Getwd(); err == nil && filepath.IsAbs(project) && strings.HasPrefix(here, project+string(filepath.Separator)) {
		return project
	}
	return ""
}

func (p *Plan) planCommand(v invocation) error {
	script := v.operands[0]
	p.Script, p.Args, p.Shell = &script, v.operands[1:], v.running(bash, script, v.operands[1:])
	if file := snapshotToMake(script); file != "" && v.has("l") && underClaude() {
		return p.planSnapshot(file)
	}
	wrapper := parseEnvelope(script)
	if wrapper == nil {
		return p.load(startDir())
	}
	if conversation := cmp.Or(os.Getenv("CLAUDE_CODE_SESSION_ID"), wrapper.conversation()); conversation != "" {
		p.Session = cmp.Or(p.Session, runtimes.Claude.Session(conversation))
		p.Agent = cmp.Or(p.Agent, string(runtimes.Claude))
	}
	if err := p.load(os.Getenv("CLAUDE_PROJECT_DIR")); err != nil {
		return err
	}
	return p.planEnvelope(v, wrapper)
}

// namesScriptFile is false for a compiled program, which bash would not run as one.
func namesScriptFile(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return err == nil && !info.IsDir()
	}
	file, err := os.Open(path)
	if err != nil {
		return true
	}
	defer file.Close()
	var head [80]byte
	n, _ := file.Read(head[:])
	firstLine, _, _ := bytes.Cut(head[:n], []byte("\n"))
	return bytes.IndexByte(firstLine, 0) < 0
}

func (p *Plan) planFile(v invocation) error {
	name := v.operands[0]
	path, err := os.Getwd()
	if err != nil {
		return err
	}
	if path += "/" + name; filepath.IsAbs(name) {
		path = name
	}
	// We read it outside the sandbox, and its text would reach messages and the log.
	if decision := p.Policy.Read(p.Policy.Resolve(path)); !decision.Allowed {
		return fmt.Errorf("%w: the script %s can't be read [%s, %s]", ErrClosed, display.ShellQuote(name), decision.Rule, decision.Source)
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	script, err := readScript(file)
	if err != nil {
		return &fs.PathError{Op: "read", Path: name, Err: err}
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || strings.HasPrefix(name, "/dev/") {
		// A pipe has only one reading, and we have had it.
		return p.planText(v, script, v.operands)
	}
	p.Script, p.Args = &script, v.operands
	return nil
}

func readScript(source io.Reader) (string, error) {
	text, err := io.ReadAll(io.LimitReader(source, guard.MaxSize+1))
	if len(text) > guard.MaxSize {
		return "", fmt.Errorf("a script has at most %d MiB; keep data in files of its own", guard.MaxSize>>20)
	}
	if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = withPath.Err
	}
	return string(text), err
}

// planText runs a script that is no longer where it came from. Given back as
// standard input, it could be read in part as data, and so in another way than
// the guard read it.
func (p *Plan) planText(v invocation, script string, args []string) error {
	p.Script, p.Args, p.Shell = &script, args, v.running(bash, script, args)
	if len(script) <= maxArgument {
		return nil
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	go func() {
		_, _ = io.WriteString(writer, script) // It fails only if the shell has gone.
		_ = writer.Close()
	}()
	fd, err := inherit.Offer(reader)
	p.Shell = v.running(bash, ". /dev/fd/"+strconv.Itoa(fd), args)
	return err
}
