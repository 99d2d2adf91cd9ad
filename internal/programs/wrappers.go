package programs

import (
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/argv"
)

// A wrapper is a program that runs the command in its arguments.
type wrapper struct {
	valued, optional, flags argv.Set
	// skip is how many operands come before the command.
	skip int
	// transparent means that it adds no effect of its own, unless given one of
	// the options in opaque.
	transparent bool
	opaque      argv.Set
	// idle lists the options with which it runs no command.
	idle argv.Set
	// scripts, chdir and writes list options by what their value is.
	scripts, chdir, writes argv.Set
	// split lists the options whose value is split into more arguments.
	split argv.Set
	// assigns means that NAME=value may come before the command.
	assigns bool
	// joins means that a shell gets the operands, unless given an option in direct.
	joins  bool
	direct argv.Set
	// permutes means that options may follow operands, which are then no command.
	permutes bool
	// shell means that with no command it starts a shell on its input.
	shell    bool
	elevates bool
	vouches  bool
}

func wrappers() table {
	return table{
		{"env genv", &wrapper{transparent: true, assigns: true, valued: "-u -C -S -P -a --unset --chdir --split-string --argv0", split: "-S --split-string", chdir: "-C --chdir", opaque: "-P -a --argv0"}},
		{"nohup busybox toybox setsid chronic unbuffer noglob nocorrect", &wrapper{transparent: true, opaque: "--install"}},
		{"nice", &wrapper{transparent: true, valued: "-n --adjustment"}},
		{"ionice", &wrapper{transparent: true, valued: "-c -n -p -P -u --class --classdata --pid --pgid --uid", opaque: "-p -P -u --pid --pgid --uid"}},
		{"time gtime", &wrapper{transparent: true, valued: "-f -o --format --output", writes: "-o --output", opaque: "-o --output"}},
		{"timeout gtimeout", &wrapper{transparent: true, skip: 1, valued: "-k -s --kill-after --signal"}},
		{"stdbuf gstdbuf", &wrapper{transparent: true, valued: "-i -o -e --input --output --error"}},
		{"caffeinate", &wrapper{transparent: true, valued: "-t -w"}},
		{"watch", &wrapper{joins: true, direct: "-x --exec", transparent: true, valued: "-n -q --interval --equexit", optional: "-d"}},
		{"flock", &wrapper{skip: 1, valued: "-w -E -c --wait --timeout --conflict-exit-code --command", scripts: "-c --command"}},
		{"taskset", &wrapper{skip: 1, transparent: true, idle: "-p --pid", opaque: "-p --pid"}},
		{"chrt", &wrapper{skip: 1, valued: "-T -P -D --sched-runtime --sched-period --sched-deadline", idle: "-p --pid"}},
		{"sudo", &wrapper{elevates: true, assigns: true, shell: true, valued: "-a -C -c -D -g -h -p -R -r -T -t -U -u --auth-type --close-from --login-class --chdir --group --host --prompt --chroot --role --command-timeout --type --other-user --user", flags: "--login", chdir: "-D --chdir", idle: "-l -e -v -K -V --list --edit --validate"}},
		{"doas pkexec run0 sudoedit", &wrapper{elevates: true, shell: true, valued: "-u -C -a --user"}},
		{"su", &wrapper{elevates: true, shell: true, permutes: true, valued: "-c -s -g -G -w --command --session-command --shell --group", scripts: "-c --command --session-command"}},
		{"runuser", &wrapper{elevates: true, valued: "-u -c -s -g -G --user --command --shell --group", scripts: "-c --command"}},
		{"gosu su-exec", &wrapper{elevates: true, skip: 1}},
		{"sg", &wrapper{skip: 1, joins: true, scripts: "-c"}},
		{"script", &wrapper{permutes: true, shell: true, valued: "-c -E -I -O -B -T -m -o --command", scripts: "-c --command"}},
		{"chroot", &wrapper{skip: 1, shell: true, valued: "--userspec --groups"}},
		{"unshare", &wrapper{shell: true, valued: "-R -w -S -G --root --wd --setuid --setgid --propagation --setgroups --map-user --map-group"}},
		{"nsenter", &wrapper{shell: true, valued: "-t -S -G --target --setuid --setgid"}},
		{"setpriv", &wrapper{valued: "--reuid --regid --ruid --rgid --euid --egid --groups --inh-caps --ambient-caps --bounding-set --securebits --pdeathsig"}},
		{"strace ltrace", &wrapper{valued: "-a -b -e -E -I -o -O -p -P -s -S -u -U -X --output", writes: "-o --output"}},
		{"valgrind prlimit fakeroot eatmydata torsocks proxychains proxychains4 catchsegv linux32 linux64 firejail dbus-run-session systemd-run rlwrap cross-env ld.so ld-linux-x86-64.so.2 ld-linux-aarch64.so.1", &wrapper{assigns: true, valued: "--library-path --preload"}},
		{"setarch faketime", &wrapper{skip: 1}},
		{"numactl", &wrapper{valued: "-i -m -N -C -p"}},
		{"xvfb-run", &wrapper{valued: "-e -f -n -p -s -w --server-args --server-num"}},
		{"ssh-agent", &wrapper{valued: "-a -E -O -P -t"}},
		{"dotenv", &wrapper{valued: "-e -f -c -v"}},
		{"sshpass", &wrapper{valued: "-p -f -d -P"}},
		{"entr", &wrapper{joins: true}},
		{"hyperfine", &wrapper{joins: true, valued: "-w -r -m -M -p -s -c --warmup --runs --prepare --setup --cleanup", scripts: "-p -s -c --prepare --setup --cleanup"}},
		{"npx bunx pnpx uvx", &wrapper{vouches: true, valued: "-p -c --package --call --from --with", scripts: "-c --call"}},
	}
}

func (w *wrapper) describe(f *Facts, args []argv.Word) {
	grammar := argv.Grammar{Valued: w.valued, Optional: w.optional, Flags: w.flags, InOrder: !w.permutes}
	p := grammar.Parse(args[1:])
	f.ReadOnly = w.transparent && !p.Has(w.opaque)
	f.use(Write, p.Values(w.writes)...)
	if w.elevates {
		f.Dangers = append(f.Dangers, Danger{"privilege", "runs a command as another user", argv.Base(args[0].Text)})
	}
	if p.Has(w.idle) {
		return
	}
	inner := Inner{Vouched: w.vouches, Unsets: w.assigns && (len(p.Options) > 0 || p.Operand(0) == "-")}
	for _, dir := range p.Values(w.chdir) {
		inner.Dir = dir
	}
	if values := p.Values(w.split); len(values) > 0 {
		inner.Args = slices.Concat(args[:1], splitEnvString(argv.Join(values)), p.Operands)
		f.Inner = append(f.Inner, inner)
		return
	}
	f.script(p.Values(w.scripts)...)
	skip := min(w.skip, len(p.Operands))
	rest := p.Operands[skip:]
	if !w.permutes && shifts(args[1:len(args)-len(rest)]) {
		f.Inner = append(f.Inner, Inner{Args: []argv.Word{argv.Anything(argv.Join(args).String())}})
	}
	if len(rest) > 1 && w.scripts.Has(rest[0].Text) {
		f.script(rest[1])
		return
	}
	for w.assigns && len(rest) > 0 && !rest[0].Splits && (rest[0].Text == "-" || strings.Contains(rest[0].Text, "=")) {
		if rest[0].Text != "-" {
			inner.Env = append(inner.Env, rest[0])
		}
		rest = rest[1:]
	}
	switch {
	case len(rest) == 0 || w.permutes:
		if !w.shell || len(f.Inner) > 0 {
			return
		}
		inner.Args, inner.Vouched = []argv.Word{argv.Literal("sh")}, true
	case w.joins && !p.Has(w.direct):
		inner.Script = argv.Join(rest)
	default:
		inner.Args = rest
	}
	f.Inner = append(f.Inner, inner)
}

// describeJail finds the command of a run, which follows -- or -c.
func describeJail(f *Facts, args []argv.Word) {
	if len(args) < 3 || args[1].Text != "learn" && !strings.HasPrefix(args[1].Text, "-") {
		return
	}
	for i, arg := range args[:len(args)-1] {
		switch arg.Text {
		case "--":
			f.Inner = append(f.Inner, Inner{Args: args[i+1:]})
			return
		case "-c", "--command":
			f.Inner = append(f.Inner, Inner{Script: args[i+1], Params: args[i+2:]})
			return
		}
	}
}

// shifts reports whether the words before a command could, once expanded, end
// earlier or later than they seem to.
func shifts(options []argv.Word) bool {
	return slices.ContainsFunc(options, func(w argv.Word) bool {
		return w.Splits || w.Glob || strings.HasPrefix(w.Text, "-") && w.MayBeOption()
	})
}

// splitEnvString splits the value of env -S. Escapes, variables and comments
// have rules of their own there, so from the first one on the rest is unknown.
func splitEnvString(value argv.Word) []argv.Word {
	var words []argv.Word
	var word []byte
	var quote byte
	started := false
	text := []byte(value.Text + " ")
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && quote == 0 && text[i+1] == '_':
			text[i], text[i+1] = ' ', ' '
		case c == '\\' || c == 0 || c == '$' && quote != '\'' || c == '#' && !started:
			return append(words, argv.Anything(value.String()))
		case c == quote:
			quote = 0
			continue
		case quote == 0 && (c == '\'' || c == '"'):
			quote, started = c, true
			continue
		}
		if quote != 0 || !strings.ContainsRune(" \t\n\r\v\f", rune(text[i])) {
			word, started = append(word, text[i]), true
		} else if started {
			words, word, started = append(words, argv.Literal(string(word))), word[:0], false
		}
	}
	return words
}
