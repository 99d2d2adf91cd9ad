// Package api holds the record of what the library exports. A line of it may be
// added, and never changed or removed.
package api

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var add = flag.Bool("add", false, "add new exports to the record")

const record = "frozen.txt"

var packages = []string{"bwrap", "guard", "landlock", "launcher", "netproxy", "profiles", "seatbelt"}

func TestExportsMatchTheRecord(t *testing.T) {
	var exported []string
	for _, name := range packages {
		exported = append(exported, exportsOf(t, name)...)
	}
	text, err := os.ReadFile(record)
	if err != nil {
		t.Fatal(err)
	}
	frozen := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range frozen {
		if !slices.Contains(exported, line) {
			t.Errorf("programs may rely on this, and it is gone or changed: %s", line)
		}
	}
	if *add {
		all := slices.Compact(slices.Sorted(slices.Values(append(frozen, exported...))))
		if err := os.WriteFile(record, []byte(strings.Join(all, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, line := range exported {
		if !slices.Contains(frozen, line) {
			t.Errorf("this is new; if it is to stay for good, run 'go test ./api -add': %s", line)
		}
	}
}

func exportsOf(t *testing.T, pkg string) (lines []string) {
	names, _ := filepath.Glob(filepath.Join("..", pkg, "*.go"))
	for _, name := range names {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for _, line := range exportsIn(file) {
			for _, spec := range file.Imports {
				from, _ := strconv.Unquote(spec.Path.Value)
				if strings.Contains(from, "/internal/") && strings.Contains(line, path.Base(from)+".") {
					t.Errorf("%s exposes %s: %s", pkg, from, line)
				}
			}
			lines = append(lines, pkg+": "+line)
		}
	}
	return lines
}

func exportsIn(file *ast.File) (lines []string) {
	for _, declaration := range file.Decls {
		switch d := declaration.(type) {
		case *ast.FuncDecl:
			lines = append(lines, function(d)...)
		case *ast.GenDecl:
			lines = append(lines, values(d)...)
			for _, spec := range d.Specs {
				if named, ok := spec.(*ast.TypeSpec); ok && named.Name.IsExported() {
					lines = append(lines, namedType(named)...)
				}
			}
		}
	}
	return lines
}

func function(d *ast.FuncDecl) []string {
	receiver := ""
	if d.Recv != nil {
		receiver = "(" + types.ExprString(d.Recv.List[0].Type) + ") "
	}
	if !d.Name.IsExported() || receiver != "" && !token.IsExported(strings.TrimLeft(receiver, "(*")) {
		return nil
	}
	return []string{fmt.Sprintf("func %s%s(%s) (%s)", receiver, d.Name, typesOf(d.Type.Params), typesOf(d.Type.Results))}
}

// typesOf leaves out the names, which no caller depends on.
func typesOf(list *ast.FieldList) string {
	if list == nil {
		return ""
	}
	var all []string
	for _, field := range list.List {
		all = append(all, slices.Repeat([]string{types.ExprString(field.Type)}, max(1, len(field.Names)))...)
	}
	return strings.Join(all, ", ")
}

func values(d *ast.GenDecl) (lines []string) {
	// A constant with no value repeats the one before it.
	var last *ast.ValueSpec
	for position, spec := range d.Specs {
		value, ok := spec.(*ast.ValueSpec)
		if !ok {
			return nil
		}
		if len(value.Values) > 0 || d.Tok == token.VAR {
			last = value
		}
		for i, name := range value.Names {
			line := d.Tok.String() + " " + name.Name
			if last.Type != nil {
				line += " " + types.ExprString(last.Type)
			}
			if d.Tok == token.CONST {
				line += " = " + strings.ReplaceAll(types.ExprString(last.Values[i]), "iota", strconv.Itoa(position))
			}
			if name.IsExported() {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

// namedType gives each field a line of its own, so that more can be added. An
// interface is one line, since a further method would break its implementations.
func namedType(spec *ast.TypeSpec) []string {
	structure, ok := spec.Type.(*ast.StructType)
	if !ok {
		return []string{fmt.Sprintf("type %s %s", spec.Name, types.ExprString(spec.Type))}
	}
	lines := []string{fmt.Sprintf("type %s struct", spec.Name)}
	for _, field := range structure.Fields.List {
		for _, name := range field.Names {
			if name.IsExported() {
				lines = append(lines, fmt.Sprintf("field %s.%s %s%s", spec.Name, name, types.ExprString(field.Type), jsonKey(field)))
			}
		}
	}
	return lines
}

func jsonKey(field *ast.Field) string {
	if field.Tag == nil {
		return ""
	}
	key, _, _ := strings.Cut(reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get("json"), ",")
	return strings.TrimSuffix(" json:"+key, " json:")
}
