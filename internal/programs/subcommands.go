package programs

import (
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/argv"
)

// A suite is a program with subcommands.
type suite struct {
	// valued lists the options that take a value.
	valued argv.Set
	// readOnly lists subcommands that only read, when given no option.
	readOnly argv.Set
	// runners lists subcommands that run the command after them.
	runners argv.Set
	aliases map[string]string
	risks   []risk
}

// A risk is a dangerous subcommand.
type risk struct {
	// path is the subcommand's words.
	path string
	// with lists options of which one must be given, if any; unless, those that
	// make it harmless.
	with, unless argv.Set
	// operand lists starts of operands that count like an option in with.
	operand   argv.Set
	name, why string
}

func publishes(paths ...string) []risk {
	risks := make([]risk, len(paths))
	for i, path := range paths {
		risks[i] = risk{path: path, unless: "--dry-run", name: "publish", why: "changes what is published for other people"}
	}
	return risks
}

func subcommandTools() table {
	const destroys = "destroys something remote"
	return table{
		{"npm", &suite{
			valued: "-C -w --prefix --workspace --registry --userconfig --loglevel --cache --tag --otp --access", readOnly: "ls list root prefix why explain", runners: "exec x",
			aliases: map[string]string{"i": "install", "add": "install", "in": "install", "t": "test", "run-script": "run", "pub": "publish", "publ": "publish", "publi": "publish", "publis": "publish", "un": "uninstall", "rm": "uninstall"},
			risks:   publishes("publish", "unpublish", "deprecate"),
		}},
		{"pnpm yarn bun lerna", &suite{valued: "-C -F --dir --filter --cwd --registry", runners: "exec dlx x", risks: publishes("publish", "unpublish", "npm publish")}},
		{"cargo", &suite{valued: "-C -Z -p --config --color --manifest-path", risks: publishes("publish", "yank")}},
		{"make gmake just", &suite{valued: "-C -f -I -o -W --directory --file --makefile --justfile"}},
		{"go", &suite{valued: "-C", readOnly: "version env"}},
		{"pip", &suite{valued: "--python --proxy --log --cache-dir", readOnly: "list show freeze check"}},
		{"uv poetry pdm hatch pipenv pipx flit rye pixi conda mamba micromamba", &suite{valued: "-C -n -p --directory --project --with --python --name --group --extra --package", runners: "run", risks: publishes("publish")}},
		{"bundle rbenv pyenv asdf mise", &suite{runners: "exec"}},
		{"twine", &suite{risks: publishes("upload")}},
		{"gem", &suite{risks: publishes("push", "yank")}},
		{"mvn mvnw", &suite{valued: "-f -s -P -pl", risks: publishes("deploy", "clean deploy")}},
		{"gradle gradlew vsce ovsx deno jsr changeset", &suite{risks: publishes("publish")}},
		{"dotnet", &suite{risks: publishes("nuget push")}},
		{"docker podman", &suite{
			valued: "-H -c -l --host --context --config --log-level --tlscacert --tlscert --tlskey",
			risks:  append(publishes("push", "image push", "compose push"), risk{path: "buildx build", with: "--push", name: "publish", why: "publishes an image"}),
		}},
		{"helm", &suite{valued: "-n --namespace --kube-context --kubeconfig", risks: publishes("push")}},
		{"kubectl oc", &suite{valued: "-n -s --namespace --context --kubeconfig --cluster --user --server --as --token"}},
		{"aws gcloud", &suite{valued: "--profile --region --endpoint-url --output --project --account"}},
		{"terraform tofu pulumi", &suite{risks: []risk{{path: "destroy", name: "destroy", why: destroys}}}},
		{"gh glab", &suite{valued: "-R -X -f -F -t -b --repo --method --field --raw-field --title --body --subject", risks: append(publishes("release create", "release upload"),
			risk{path: "pr merge", with: "--auto", name: "auto-merge", why: "turns on auto-merge"},
			risk{path: "pr merge", with: "--admin", name: "forced-merge", why: "merges past the branch's protections"},
			risk{path: "mr merge", with: "--auto-merge --when-pipeline-succeeds", name: "auto-merge", why: "turns on auto-merge"},
			risk{path: "repo edit", with: "--enable-auto-merge", name: "auto-merge", why: "turns on auto-merge"},
			risk{path: "repo delete", name: "destroy", why: destroys},
			risk{path: "release delete", name: "destroy", why: destroys},
		)}},
	}
}

func (s *suite) describe(f *Facts, args []argv.Word) {
	mentionAll(f, args[1:])
	rest := args[1:]
	if len(rest) > 0 && strings.HasPrefix(rest[0].Text, "+") {
		rest = rest[1:] // cargo's toolchain
	}
	global := argv.Grammar{Valued: s.valued, InOrder: true}
	if rest = global.Parse(rest).Operands; len(rest) == 0 {
		return
	}
	f.Plain, f.Shifty = slices.Concat(args[:1], rest), shifts(args[1:len(args)-len(rest)])
	if name, ok := s.aliases[rest[0].Text]; ok {
		f.Plain[1].Text = name
	}
	p := argv.Grammar{Valued: s.valued}.Parse(f.Plain[1:])
	f.ReadOnly = s.readOnly.Has(rest[0].Text) && len(args) == 1+len(p.Operands) && !p.Unsure
	if s.runners.Has(rest[0].Text) {
		if command := global.Parse(rest[1:]).Operands; len(command) > 0 {
			f.Inner = append(f.Inner, Inner{Args: command, Vouched: true})
		}
	}
	assess(f, s.risks, p)
	if p.Operand(0) == "api" && strings.Contains(argv.Join(rest).Text, "enablePullRequestAutoMerge") {
		f.Dangers = append(f.Dangers, Danger{Name: "auto-merge", Why: "turns on auto-merge"})
	}
}

func assess(f *Facts, risks []risk, p argv.Parsed) {
	for _, r := range risks {
		if trigger, ok := r.trigger(p); ok {
			f.Dangers = append(f.Dangers, Danger{r.name, r.why, trigger})
		}
	}
}

func (r risk) trigger(p argv.Parsed) (string, bool) {
	depth, last := 0, ""
	for last = range strings.FieldsSeq(r.path) {
		if p.Operand(depth) != last {
			return "", false
		}
		depth++
	}
	if option, ok := p.Find(r.unless + " --help"); ok && option.Value.Text != "false" && !p.Has("--no-dry-run") {
		return "", false
	}
	if option, ok := p.Find(r.with); ok {
		return option.Name, true
	}
	for _, operand := range p.Operands[depth:] {
		if r.operand.Has(operand.Text) || operand.Text != "" && operand.Text[0] != '.' && r.operand.Has(operand.Text[:1]) {
			return operand.Text, true
		}
	}
	return last, r.with == "" && r.operand == ""
}
