package guard

import (
	"path"
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/argv"
	"github.com/jail-sandbox/jail/internal/programs"
)

const (
	// longestPath is more than any system call takes.
	longestPath = 4096
	// longestDir bounds the current folder, which is joined to every relative path.
	longestDir = 1024
)

// files adds each file that a word may name.
func (w *walker) files(files []File, word argv.Word, use Use) []File {
	text := word.Text
	if rest, ok := strings.CutPrefix(text, programs.HomeMark); ok {
		text = w.get("HOME").first().Text + rest
	}
	if rest := strings.TrimLeft(text, argv.Hole); use == RemoveTree && word.Origin&argv.Inherited != 0 && (rest == "/" || rest == "/*") {
		text = rest // "$DIR"/* with DIR unset
	}
	if use == RemoveTree && word.Origin&argv.Everything != 0 && text == argv.Hole {
		text = "."
	}
	if text == "" || text[0] == argv.Hole[0] || len(text) > longestPath || isStream(text) {
		return files
	}
	file := File{Path: text, Use: use}
	if known, _, cut := strings.Cut(text, argv.Hole); cut {
		file.Path, file.Shape = known[:strings.LastIndexByte(known, '/')+1], Below
	} else if word.Glob {
		file.Shape = Glob
	}
	if text[0] == '/' {
		return append(files, file)
	}
	within := func(dirs value, unless string) {
		for _, dir := range dirs.items {
			if dir.Known() && w.spend(len(dir.Text)) {
				files = append(files, File{strings.TrimSuffix(dir.Text, "/") + "/" + file.Path, use, file.Shape, unless})
			}
		}
	}
	dirs := w.get(dirKey)
	within(dirs, "")
	if use == RemoveTree && dirs.first().Known() {
		within(w.get(leftKey), dirs.first().Text)
	}
	return files
}

// isExact reports whether every file that a word may name is known.
func (w *walker) isExact(word argv.Word) bool {
	if isUncertain(word) || word.Text == "" || len(word.Text) > longestPath {
		return false
	}
	dirs := w.get(dirKey).items
	return word.Text[0] == '/' || len(dirs) < mostAlternatives && !slices.ContainsFunc(dirs, isUncertain)
}

// isAstray reports whether a program's relative path may start outside the
// folder in which the script started.
func (w *walker) isAstray(name string) bool {
	return strings.Contains(name, "/") && name[0] != '/' && slices.ContainsFunc(w.get(dirKey).items, func(dir argv.Word) bool {
		return w.context.Dir != "" && (!dir.Known() || !strings.HasPrefix(dir.Text+"/", strings.TrimSuffix(w.context.Dir, "/")+"/"))
	})
}

// changeDir moves to a folder, as cd does.
func (w *walker) changeDir(to argv.Word) {
	var moved value
	for _, from := range w.get(dirKey).items {
		dir := argv.Literal(path.Clean(to.Text))
		if !strings.HasPrefix(to.Text, "/") {
			dir.Text = path.Join(from.Text, to.Text)
		}
		if isUncertain(to) || !from.Known() && !strings.HasPrefix(to.Text, "/") || len(dir.Text) > longestDir {
			dir = argv.Unknown(argv.Data)
		}
		moved = merge(dirKey, moved, scalar(dir))
	}
	w.set(dirKey, moved)
}

func (w *walker) contentKey(name argv.Word) string {
	if strings.HasPrefix(name.Text, "/") {
		return path.Clean(name.Text)
	}
	return path.Join(w.get(dirKey).first().Text, name.Text)
}

// store notes what the script writes to a file, in case it runs that file.
func (w *walker) store(name, content argv.Word, appends bool) {
	if name.Text == "" || len(name.Text) > longestPath || isStream(name.Text) && !strings.HasPrefix(name.Text, pipePrefix) {
		return
	}
	if w.contents == nil {
		w.contents = map[string]*output{}
	}
	key := w.contentKey(name)
	if !appends || w.contents[key] == nil {
		w.contents[key] = &output{}
	}
	w.spend(len(content.Text))
	w.contents[key].write(content)
}

// originIn says where a file's content came from, without copying it.
func (w *walker) originIn(name argv.Word) argv.Origin {
	if isInput(name.Text) {
		return w.stdin.Origin
	}
	if stored := w.stored(name); stored != nil {
		return stored.origin
	}
	return 0
}

func (w *walker) stored(name argv.Word) *output {
	if len(w.contents) == 0 || name.Text == "" || len(name.Text) > longestPath {
		return nil
	}
	return w.contents[w.contentKey(name)]
}

func isInput(path string) bool { return argv.Set("/dev/stdin /dev/fd/0 /proc/self/fd/0").Has(path) }

// contentOf returns what the script has put in a file or a pipe.
func (w *walker) contentOf(name argv.Word) (argv.Word, bool) {
	if isInput(name.Text) {
		return w.stdin, true
	}
	stored := w.stored(name)
	if stored == nil {
		return argv.Word{}, false
	}
	if w.work > w.patience || len(stored.text) > longestValue {
		return argv.Unknown(stored.origin | argv.Data), true
	}
	w.spend(len(stored.text) / 4)
	content := argv.Word{Text: string(stored.text), Origin: stored.origin}
	if !strings.HasPrefix(name.Text, pipePrefix) {
		// Anything may have changed the file since.
		content.Text, content.Origin = content.Text+argv.Hole, content.Origin|argv.Data
	}
	return content, true
}
