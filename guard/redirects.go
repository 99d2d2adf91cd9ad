package guard

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/jail-sandbox/jail/internal/argv"
	"github.com/jail-sandbox/jail/internal/programs"
)

// streams is where a statement's input comes from and its output goes.
type streams struct {
	input    argv.Word
	hasInput bool
	// target is the file that gets the output.
	target            argv.Word
	diverted, appends bool
}

func (w *walker) redirected(stmt *syntax.Stmt) {
	if len(stmt.Redirs) == 0 {
		w.command(stmt.Cmd)
		return
	}
	// A simple command's words are expanded first, and with the outer input.
	var words []argv.Word
	simple, isSimple := stmt.Cmd.(*syntax.CallExpr)
	if isSimple {
		words = w.fields(simple.Args)
	}
	var s streams
	for _, redirect := range stmt.Redirs {
		w.redirect(redirect, &s)
	}
	stdin, readsScript, mark := w.stdin, w.readsScript, len(w.journal)
	if s.hasInput {
		w.stdin, w.readsScript = s.input, false
	}
	run := func() {
		switch {
		case isSimple:
			w.expandedSimple(simple, words)
		case stmt.Cmd == nil:
			w.stdout.blur(w.stdin.Origin) // as in $(<file)
		default:
			w.command(stmt.Cmd)
		}
	}
	if s.diverted {
		out := w.capture(run)
		w.stdout.blur(out.Origin)
		w.store(s.target, out, s.appends)
	} else {
		run()
	}
	if s.hasInput {
		w.stdin, w.readsScript = consumed(stdin), readsScript
	}
	// A command does not run if one of its files can't be opened.
	if mayFail(stmt.Redirs) {
		w.doubt(mark, never)
	}
}

func mayFail(redirects []*syntax.Redirect) bool {
	for _, r := range redirects {
		if r.Op != syntax.Hdoc && r.Op != syntax.DashHdoc && r.Op != syntax.WordHdoc && !argv.Set("/dev/null 1 2").Has(r.Word.Lit()) {
			return true
		}
	}
	return false
}

func (w *walker) redirect(r *syntax.Redirect, s *streams) {
	fd := ""
	if r.N != nil {
		fd = r.N.Value
		if name, ok := strings.CutPrefix(fd, "{"); ok {
			w.assignNamed(argv.Literal(strings.TrimSuffix(name, "}")), vague(0))
		}
	}
	reads := strings.HasPrefix(r.Op.String(), "<")
	input := consumed(w.stdin)
	var target argv.Word
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		input = w.hereDocument(r)
	case syntax.WordHdoc:
		input = w.text(r.Word)
		input = input.With(input.Text + "\n")
	default:
		if target = w.open(r); r.Op == syntax.RdrIn {
			input = w.inputFrom(target)
		}
	}
	switch number := strings.TrimLeft(fd, "0"); {
	case fd == "" && reads, fd != "" && number == "":
		s.input, s.hasInput = input, true
	case fd == "", number == "1":
		s.target, s.diverted, s.appends = target, true, r.Op == syntax.AppOut || r.Op == syntax.AppAll
	}
}

func (w *walker) inputFrom(file argv.Word) argv.Word {
	content, known := w.contentOf(file)
	switch {
	case known || file.Text == "/dev/null":
		return content
	case isSocket(file.Text):
		return argv.Unknown(argv.Data | argv.Download)
	}
	return argv.Unknown(argv.Data)
}

func isSocket(path string) bool {
	return strings.HasPrefix(path, "/dev/tcp/") || strings.HasPrefix(path, "/dev/udp/")
}

// open lists the file of a redirection, and returns its name.
func (w *walker) open(r *syntax.Redirect) argv.Word {
	target := argv.Unknown(argv.Data)
	if fields := w.fields([]*syntax.Word{r.Word}); len(fields) == 1 {
		target = fields[0]
	}
	copies := r.Op == syntax.DplIn || r.Op == syntax.DplOut && target.Origin == 0 && strings.Trim(target.Text, "0123456789-"+argv.Hole) == ""
	if copies || isStream(target.Text) {
		return target
	}
	c := &Command{call: call{written: w.between(r.Pos(), r.Word.End())}, Effect: ReadsOnly}
	use := Read
	if r.Op != syntax.RdrIn {
		use, c.Effect = Write, WritesFiles
	}
	c.Files = w.files(nil, target, use)
	if use == Write && !w.isExact(target) || isSocket(target.Text) {
		c.Effect = DoesAnything
	}
	if use == Write && programs.IsDisk(target.Text) {
		c.Dangers = []Danger{{Name: "disk", Why: "overwrites a disk"}}
	}
	w.add(c)
	return target
}

// isStream reports whether a path leads to no file that is not open already.
func isStream(path string) bool {
	if number, ok := strings.CutPrefix(path, "/dev/fd/"); ok {
		return strings.Trim(number, "0123456789") == "" && (strings.HasPrefix(path, pipePrefix) || number == "1" || number == "2")
	}
	return argv.Set("/dev/null /dev/zero /dev/stdin /dev/stdout /dev/stderr /dev/tty /dev/urandom /dev/random").Has(path)
}
