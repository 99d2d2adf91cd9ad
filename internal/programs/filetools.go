package programs

import (
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/argv"
)

// operands says what a program's operands are.
type operands uint8

const (
	text       operands = iota // no files
	mentioned                  // perhaps files
	inputs                     // files that it reads
	outputs                    // files that it writes
	removed                    // files that it removes
	inputToOut                 // an input, then optionally an output
	copied                     // inputs, then a target file or folder
	moved                      // as copied, and the inputs go away
	linked                     // as copied, and the inputs are not read
)

// A fileTool is a program whose effects follow from its options and operands.
type fileTool struct {
	valued, optional argv.Set
	operands         operands
	// here means that with no operand it works on the current folder.
	here bool
	// leading means that the first operand is a pattern or a mode, unless one
	// of the options in instead gives it.
	leading bool
	instead argv.Set
	// readOnly holds unless an option in unsafe, writes or runs is given, or
	// there is an operand and bare is set.
	readOnly, bare bool
	// pager means that an operand which starts with + holds commands.
	pager      bool
	writesOnly bool
	unsafe     argv.Set
	// reads, writes and runs list options by what their value is.
	reads, writes, runs argv.Set
	// recursive lists the options that extend a change to whole trees.
	recursive argv.Set
	downloads bool
	danger    Danger
}

func fileTools() table {
	const grepValued = "-e -f -m -A -B -C -d -D --regexp --file --max-count --after-context --before-context --context --include --exclude --exclude-dir --exclude-from --label"
	const copyValued = "-t -S --target-directory --suffix"
	return table{
		{"echo printf true false test [ [[ pwd sleep seq yes expr basename dirname realpath readlink which whereis whoami id groups uname arch nproc uptime free df ps pgrep tty locale getconf printenv tr cal factor numfmt stat logname who w users lscpu lsblk", &fileTool{readOnly: true}},
		{"cat tac nl wc rev cmp comm paste join fold fmt expand unexpand column od hexdump strings cksum sum md5sum sha1sum sha224sum sha256sum sha384sum sha512sum shasum b2sum md5 zcat bzcat xzcat base32 readelf pr tsort more", &fileTool{readOnly: true, operands: inputs}},
		{"ls dir vdir du eza exa", &fileTool{readOnly: true, operands: inputs, here: true, valued: "-I --ignore --hide --exclude"}},
		{"head tail", &fileTool{readOnly: true, operands: inputs, valued: "-n -c --lines --bytes"}},
		{"cut", &fileTool{readOnly: true, operands: inputs, valued: "-d -f -c -b --delimiter --fields"}},
		{"diff", &fileTool{readOnly: true, operands: inputs, valued: "-I -x -X -U -C -L --label --exclude"}},
		{"base64", &fileTool{readOnly: true, operands: inputs, valued: "-w -o --wrap --output", writes: "-o --output"}},
		{"less", &fileTool{readOnly: true, pager: true, operands: inputs, valued: "-o -O -k -p --log-file --LOG-FILE", writes: "-o -O --log-file --LOG-FILE", unsafe: "-k --lesskey-file --lesskey-src --lesskey-content"}},
		{"file", &fileTool{readOnly: true, operands: inputs, valued: "-m -f -F -e", reads: "-f -m", unsafe: "-C --compile"}},
		{"tree", &fileTool{readOnly: true, operands: inputs, valued: "-L -P -I -o -H -T", writes: "-o", unsafe: "-R"}},
		{"grep egrep fgrep zgrep", &fileTool{readOnly: true, operands: inputs, valued: grepValued, leading: true, instead: "-e -f --regexp --file", reads: "-f --file"}},
		{"rg", &fileTool{readOnly: true, operands: inputs, valued: grepValued + " -g -t -T -r -j -M -E --glob --iglob --type --replace --pre --hostname-bin", leading: true, instead: "-e -f --regexp --files", reads: "-f --file", runs: "--pre --hostname-bin"}},
		{"jq", &fileTool{readOnly: true, operands: inputs, valued: "-f --from-file --arg --argjson --indent", leading: true, instead: "-f --from-file", reads: "-f --from-file"}},
		{"sort gsort", &fileTool{readOnly: true, operands: inputs, valued: "-k -t -o -S -T --key --field-separator --output --buffer-size --temporary-directory --compress-program", writes: "-o --output", runs: "--compress-program"}},
		{"shuf", &fileTool{readOnly: true, operands: inputs, valued: "-n -i -o --output", writes: "-o --output"}},
		{"iconv", &fileTool{readOnly: true, operands: inputs, valued: "-f -t -o --output", writes: "-o --output"}},
		{"uniq", &fileTool{readOnly: true, operands: inputToOut, valued: "-f -s -w --skip-fields --skip-chars --check-chars"}},
		{"xxd", &fileTool{readOnly: true, operands: inputToOut, valued: "-c -g -l -s -o"}},
		{"date", &fileTool{readOnly: true, valued: "-d -f -r -s --date --file --reference --set", optional: "-I", reads: "-f --file", unsafe: "-s --set"}},
		{"hostname", &fileTool{readOnly: true, bare: true, unsafe: "-F -b --file --boot"}},
		{"tee", &fileTool{readOnly: true, bare: true, writesOnly: true, operands: outputs}},
		{"touch", &fileTool{operands: outputs, valued: "-d -r -t --date --reference"}},
		{"mkdir mkfifo", &fileTool{operands: outputs, valued: "-m --mode"}},
		{"truncate", &fileTool{operands: outputs, valued: "-s -r --size --reference"}},
		{"shred sponge", &fileTool{operands: outputs, valued: "-n -s --iterations --size"}},
		{"vi vim nvim nano ed ex", &fileTool{operands: outputs, valued: "-c -u -S --cmd"}},
		{"chmod", &fileTool{operands: outputs, leading: true, recursive: "-R --recursive", instead: "-x -w -r --reference"}},
		{"chown chgrp", &fileTool{operands: outputs, leading: true, recursive: "-R --recursive", instead: "--reference"}},
		{"rm grm", &fileTool{operands: removed, recursive: "-r -R --recursive"}},
		{"rmdir unlink", &fileTool{operands: removed}},
		{"cp gcp", &fileTool{operands: copied, valued: copyValued}},
		{"install", &fileTool{operands: copied, valued: copyValued + " -m -o -g --mode --owner --group --strip-program", runs: "--strip-program"}},
		{"mv gmv", &fileTool{operands: moved, valued: copyValued}},
		{"ln", &fileTool{operands: linked, valued: copyValued}},
		{"rsync", &fileTool{operands: copied, valued: "-e -f --rsh --exclude --include --filter", runs: "-e --rsh", recursive: "--delete"}},
		{"scp", &fileTool{operands: copied, valued: "-i -F -o -P -S -J -l -c", reads: "-i -F", runs: "-S"}},
		{"unzip", &fileTool{operands: mentioned, valued: "-d", writes: "-d"}},
		{"patch", &fileTool{operands: outputs, valued: "-p -i -d -o -F -r -B -z --input --directory --output", reads: "-i --input", writes: "-o --output"}},
		{"curl", &fileTool{downloads: true, operands: mentioned, valued: "-o -d -F -H -T -K -X -u -A -e -b -c -D -m -w -x --output --data --header --upload-file --config --cookie-jar --dump-header", reads: "-T -K --upload-file --config", writes: "-o -c -D --output --cookie-jar --dump-header"}},
		{"wget", &fileTool{downloads: true, operands: mentioned, valued: "-O -o -P -i -U -T -t --output-document --directory-prefix --post-file", reads: "-i --post-file", writes: "-O -o -P --output-document --directory-prefix"}},
		{"fetch http https xh aria2c nc ncat netcat socat", &fileTool{downloads: true, operands: mentioned}},
		{"mkfs mke2fs wipefs blkdiscard mkswap", &fileTool{danger: Danger{Name: "disk", Why: "erases a disk"}}},
		{"shutdown reboot halt poweroff", &fileTool{danger: Danger{Name: "power", Why: "stops the machine"}}},
	}
}

func (t *fileTool) describe(f *Facts, args []argv.Word) {
	p := argv.Grammar{Valued: t.valued, Optional: t.optional}.Parse(args[1:])
	f.ReadOnly = t.onlyReads(p)
	f.Downloads, f.WritesOnly = t.downloads, t.writesOnly
	if name := Name(args[0].Text); name == "wget" && !p.Has("-O --output-document") || name == "curl" && p.Has("-O --remote-name") {
		f.Saves = savedNames(p.Operands)
	}
	f.use(Read, p.Values(t.reads)...)
	f.use(Write, p.Values(t.writes)...)
	f.script(p.Values(t.runs)...)
	if t.danger.Name != "" {
		f.Dangers = append(f.Dangers, Danger{t.danger.Name, t.danger.Why, argv.Base(args[0].Text)})
	}
	t.useOperands(f, p, args)
}

func (t *fileTool) onlyReads(p argv.Parsed) bool {
	hasModes := t.unsafe != "" || t.writes != "" || t.runs != "" || t.operands == inputToOut
	switch {
	case hasModes && p.Unsure, t.bare && len(p.Operands) > 0, p.Has(t.unsafe), p.Has(t.writes), p.Has(t.runs):
		return false
	case t.pager && slices.ContainsFunc(p.Operands, func(w argv.Word) bool { return strings.HasPrefix(w.Text, "+") }):
		return false
	}
	return t.readOnly
}

func (t *fileTool) useOperands(f *Facts, p argv.Parsed, args []argv.Word) {
	files := p.Operands
	if t.leading && len(files) > 0 && !p.Has(t.instead) {
		files = files[1:]
	}
	if t.here && len(files) == 0 {
		files = []argv.Word{argv.Literal(".")}
	}
	switch t.operands {
	case text:
	case mentioned:
		mentionAll(f, args[1:])
	case inputs:
		f.use(Read, files...)
	case outputs:
		f.use(Write, files...)
		if p.Has(t.recursive) && slices.ContainsFunc(files, func(w argv.Word) bool { return w.Text == "/" || w.Text == "/*" }) {
			f.Dangers = append(f.Dangers, Danger{Name: "wipe", Why: "changes who may use every file"})
		}
	case removed:
		// An unknown word may be -r, unless it is the only one.
		if p.Has(t.recursive) || t.recursive != "" && (p.Unsure && len(files) > 1 || argv.Join(files).Origin&argv.Everything != 0) {
			f.use(RemoveTree, files...)
		} else {
			f.use(Remove, files...)
		}
	case inputToOut:
		f.use(Read, files[:min(1, len(files))]...)
		f.use(Write, files[min(1, len(files)):]...)
		f.ReadOnly = f.ReadOnly && len(files) < 2 && !slices.ContainsFunc(files, func(w argv.Word) bool { return w.Glob })
	case copied, moved, linked:
		t.transfer(f, p)
	}
}

func (t *fileTool) transfer(f *Facts, p argv.Parsed) {
	sources, targets := p.Operands, p.Values("-t --target-directory")
	if len(targets) == 0 && len(sources) > 1 {
		sources, targets = sources[:len(sources)-1], sources[len(sources)-1:]
	}
	f.use(Write, targets...)
	if p.Has(t.recursive) {
		f.use(RemoveTree, targets...)
	}
	for _, source := range sources {
		if t.operands == moved {
			f.use(Remove, source)
		}
		if t.operands != linked {
			f.use(Read, source)
		} else if strings.HasPrefix(source.Text, "/") {
			f.use(Mention, source)
		}
		if len(targets) > 0 && len(targets[0].Text) <= longestRepeated && !source.Glob && source.Known() {
			f.use(Write, targets[0].With(targets[0].Text+"/"+argv.Base(strings.TrimRight(source.Text, "/"))))
		}
	}
}

// IsDisk reports whether a path names a block device.
func IsDisk(path string) bool {
	return argv.Set("/dev/sd /dev/hd /dev/vd /dev/xvd /dev/nvme /dev/mmcblk /dev/disk /dev/rdisk /dev/mapper/").HasPrefixOf(path)
}

// savedNames returns the names under which a downloader may save its URLs.
func savedNames(urls []argv.Word) (names []argv.Word) {
	for _, url := range urls {
		if text, _, _ := strings.Cut(url.Text, "?"); strings.Contains(text, "/") {
			names = append(names, url.With(argv.Base(text)))
		}
	}
	return names
}

func describeDd(f *Facts, args []argv.Word) {
	for _, arg := range args[1:] {
		switch key, value, _ := strings.Cut(arg.Text, "="); key {
		case "if":
			f.use(Read, arg.With(value))
		case "of":
			f.use(Write, arg.With(value))
			if IsDisk(value) {
				f.Dangers = append(f.Dangers, Danger{"disk", "overwrites a disk", arg.Text})
			}
		}
	}
}

func describeTar(f *Facts, args []argv.Word) {
	args = slices.Clone(args[1:])
	if len(args) > 0 && !strings.HasPrefix(args[0].Text, "-") {
		args[0].Text = "-" + args[0].Text
	}
	const runs = "-I -F --use-compress-program --to-command --info-script --new-volume-script --rsh-command"
	p := argv.Grammar{Valued: "-f -C -T -X --file --directory --exclude --checkpoint-action " + runs, Flags: "--checkpoint"}.Parse(args)
	f.script(p.Values(runs)...)
	for _, action := range p.Values("--checkpoint-action") {
		if script, ok := strings.CutPrefix(action.Text, "exec="); ok {
			f.script(action.With(script))
		}
	}
	archive, dirs := p.Values("-f --file"), p.Values("-C --directory")
	switch {
	case p.Has("-c -r -u --create --append --update"):
		f.use(Write, archive...)
		for _, member := range p.Operands {
			if len(dirs) > 0 && len(dirs[0].Text) <= longestRepeated && !strings.HasPrefix(member.Text, "/") {
				member.Text = dirs[0].Text + "/" + member.Text
			}
			f.use(Read, member)
		}
	case p.Has("-x --extract --get"):
		f.use(Write, dirs...)
		fallthrough
	default:
		f.use(Read, archive...)
	}
}
