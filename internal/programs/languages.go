package programs

import (
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/argv"
)

// An interpreter runs a program in a language that the guard does not read.
type interpreter struct {
	// inline lists the options whose value is the program, and module those
	// whose value names a command.
	inline, module   argv.Set
	valued, optional argv.Set
	inPlace          argv.Set
}

func interpreters() table {
	return table{
		{"python pypy", &interpreter{inline: "-c", module: "-m", valued: "-W -X"}},
		{"node nodejs", &interpreter{inline: "-e -p --eval --print", valued: "-r --require --import"}},
		{"perl ruby", &interpreter{inline: "-e -E", valued: "-I -r", optional: "-i -M -m -F", inPlace: "-i"}},
		{"php", &interpreter{inline: "-r", valued: "-d -c"}},
		{"lua osascript", &interpreter{inline: "-e"}},
		{"pwsh", &interpreter{inline: "-c"}},
	}
}

func (in *interpreter) describe(f *Facts, args []argv.Word) {
	p := argv.Grammar{Valued: in.valued + " " + in.inline + " " + in.module, Optional: in.optional, InOrder: true}.Parse(args[1:])
	f.Code = p.Values(in.inline)
	if at := slices.IndexFunc(args, func(w argv.Word) bool { return in.module.Has(w.Text) }); at > 0 && at+1 < len(args) && p.Has(in.module) {
		f.Inner = append(f.Inner, Inner{Args: args[at+1:], Vouched: true})
		return
	}
	if p.Has(in.inPlace) {
		f.use(Write, p.Operands...)
	}
	mentionAll(f, p.Operands)
	if len(f.Code) == 0 && !p.Has(in.module) {
		f.RunsInput = len(p.Operands) == 0 || p.Operand(0) == "-" || p.Operand(0) == "/dev/stdin"
		f.Code = p.Operands[:min(1, len(p.Operands))]
	}
}

func describeAwk(f *Facts, args []argv.Word) {
	p := argv.Grammar{Valued: "-F -v -f -e -i -l -E -W --field-separator --assign --file --source --include --load", InOrder: true}.Parse(args[1:])
	files, programs := p.Operands, p.Values("-e --source")
	if len(programs) == 0 && len(files) > 0 && !p.Has("-f -E --file") {
		programs, files = files[:1], files[1:]
	}
	f.use(Read, files...)
	if p.Has("-i --include") {
		f.use(Write, files...)
	}
	f.ReadOnly = !p.Unsure && !slices.ContainsFunc(p.Options, func(o argv.Option) bool {
		return !argv.Set("-F -v -e --field-separator --assign --source").Has(o.Name)
	})
	for _, program := range programs {
		f.ReadOnly = f.ReadOnly && program.Known() && awkOnlyReads(program.Text)
		for _, call := range strings.Split(program.Text, "system(")[1:] {
			script := argv.Anything("system(…)")
			if literal, rest, _ := strings.Cut(strings.TrimPrefix(call, `"`), `"`); strings.HasPrefix(call, `"`) && !strings.Contains(literal, `\`) {
				if script = argv.Literal(literal); !strings.HasPrefix(rest, ")") {
					script.Text += argv.Hole
				}
			}
			f.script(script)
		}
	}
}

// awkOnlyReads errs towards no. Output needs a > or a | after a print, and
// input from a command needs getline.
func awkOnlyReads(program string) bool {
	program = strings.ReplaceAll(program, "\\\n", "")
	if strings.Contains(program, "system") || strings.Contains(program, "getline") || strings.Contains(program, "@") {
		return false
	}
	// Without patterns, comments and escaped quotes, strings and statements are
	// easy to find.
	plain := !strings.ContainsAny(program, "/#") && !strings.Contains(program, `\"`)
	printing, quoted := false, false
	for i := 0; i < len(program); i++ {
		switch rest := program[i:]; {
		case plain && rest[0] == '"':
			quoted = !quoted
		case quoted:
		case strings.HasPrefix(rest, "print"):
			printing = true
		case plain && (rest[0] == ';' || rest[0] == '}'):
			printing = false
		case strings.HasPrefix(rest, "||") || strings.HasPrefix(rest, ">="):
			i++
		case printing && (rest[0] == '>' || rest[0] == '|'):
			return false
		}
	}
	return true
}

func describeSed(f *Facts, args []argv.Word) {
	p := argv.Grammar{Valued: "-e -f -l --expression --file --line-length", Optional: "-i -I"}.Parse(args[1:])
	files, scripts := p.Operands, p.Values("-e --expression")
	if len(files) > 1 && files[0].Text == "" {
		files = files[1:] // BSD's -i ''
	}
	if len(scripts) == 0 && len(files) > 0 && !p.Has("-f --file") {
		scripts, files = files[:1], files[1:]
	}
	inPlace := p.Has("-i -I --in-place")
	f.ReadOnly = !inPlace && !p.Unsure && !p.Has("-f --file")
	f.use(Read, files...)
	if inPlace {
		f.use(Write, files...)
	}
	for _, script := range scripts {
		if understood := scanSed(f, script.Text); !understood || !script.Known() {
			f.ReadOnly = false
		}
	}
}

// scanSed notes the files and commands of a sed script. It reports whether it
// understood all of it and found nothing but reading.
func scanSed(f *Facts, s string) bool {
	safe := true
	for {
		if s = strings.TrimLeft(s, " \t\n;{}!,$~+0123456789IM"); s == "" {
			return safe
		}
		command, ok := s[0], true
		s = s[1:]
		var line string
		switch command {
		case '/':
			s, ok = skipDelimited(s, '/', true)
		case '\\':
			if ok = s != ""; ok {
				s, ok = skipDelimited(s[1:], s[0], true)
			}
		case 's', 'y':
			if s == "" {
				return false
			}
			delimiter := s[0]
			if s, ok = skipDelimited(s[1:], delimiter, command == 's'); ok {
				s, ok = skipDelimited(s, delimiter, false)
			}
			if s = strings.TrimLeft(s, "gpiImM0123456789 "); strings.HasPrefix(s, "e") {
				f.script(argv.Anything("sed s///e"))
				return false
			}
		case 'a', 'i', 'c', '#':
			line, s, _ = strings.Cut(s, "\n")
			for command != '#' && (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1 {
				line, s, _ = strings.Cut(s, "\n")
			}
		case ':', 'b', 't', 'T':
			s = strings.TrimLeft(s, " \t")
			s = strings.TrimLeftFunc(s, func(r rune) bool { return !strings.ContainsRune("; \t\n}", r) })
		case 'r', 'R':
			line, s, _ = strings.Cut(s, "\n")
			f.use(Read, argv.Literal(strings.TrimSpace(line)))
		case 'w', 'W':
			line, s, _ = strings.Cut(s, "\n")
			f.use(Write, argv.Literal(strings.TrimSpace(line)))
			safe = false
		case 'e':
			if line, s, _ = strings.Cut(s, "\n"); strings.TrimSpace(line) == "" {
				line = argv.Hole
			}
			f.script(argv.Literal(line))
			safe = false
		default:
			ok = strings.IndexByte("pPdDnNgGhHxlqQzF=", command) >= 0
		}
		if !ok {
			return false
		}
	}
}

// skipDelimited returns what follows the next delimiter that is neither escaped
// nor inside brackets.
func skipDelimited(s string, delimiter byte, regex bool) (string, bool) {
	bracket := -1
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == delimiter && bracket < 0:
			return s[i+1:], true
		case bracket >= 0 && (strings.HasPrefix(s[i:], "[.") || strings.HasPrefix(s[i:], "[=")):
			return "", false
		case bracket >= 0 && c == '[' && i+1 < len(s) && s[i+1] == ':':
			if end := strings.Index(s[i:min(len(s), i+12)], ":]"); end > 1 {
				i += end + 1
			} else {
				return "", false
			}
		case bracket >= 0:
			if c == ']' && i > bracket+1 && s[bracket:i] != "[^" {
				bracket = -1
			}
		case c == '\\':
			i++
		case c == '[' && regex:
			bracket = i
		}
	}
	return "", false
}
