package guard

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// standIns are the programs that generated scripts call. Each logs its
// arguments; "no" then fails, and "say" prints them.
var standIns = []string{"alpha", "beta", "gamma", "no", "say"}

// A generator makes scripts that run nothing but stand-ins, shells and wrappers.
type generator struct {
	*rand.Rand
	serial int
}

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) script() string {
	lines := []string{"a=alpha b=beta"}
	for range 1 + g.IntN(3) {
		lines = append(lines, g.stmt(g.IntN(4)))
	}
	return strings.Join(append(lines, g.pick("$a end", "$b end", "gamma $a $b", ":"), "wait"), "\n")
}

// fill replaces each placeholder with a new piece: %S a statement, %Q a quoted
// one, %D one in double quotes, %C a command, %A an assignment, %P a program,
// %W a word. %N is a number that is the same throughout.
func (g *generator) fill(template string, depth int) string {
	g.serial++
	serial := g.serial
	var out strings.Builder
	for i := 0; i < len(template); i++ {
		if template[i] != '%' || strings.IndexByte("SQDCAPWN", template[i+1]) < 0 {
			out.WriteByte(template[i])
			continue
		}
		switch i++; template[i] {
		case 'S':
			out.WriteString(g.stmt(depth - 1))
		case 'Q':
			out.WriteString("'" + strings.ReplaceAll(g.stmt(depth-1), "'", `'\''`) + "'")
		case 'D':
			out.WriteString(`"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`").Replace(g.stmt(depth-1)) + `"`)
		case 'C':
			out.WriteString(g.fill(g.pick(names...)+g.pick("", " %W", " %W %W"), 0))
		case 'A':
			out.WriteString(g.fill(g.pick(assignments...), 0))
		case 'P':
			out.WriteString(g.pick(standIns...))
		case 'W':
			out.WriteString(g.fill(g.pick(arguments...), 0))
		case 'N':
			fmt.Fprint(&out, serial)
		}
	}
	return out.String()
}

func (g *generator) stmt(depth int) string {
	if depth <= 0 {
		return g.fill(g.pick("%C", "%C", "%C", "%A", "%A", g.pick(wrapped...), g.pick(wrapped...), g.pick(oddities...)), 0)
	}
	return g.fill(g.pick(compounds...), depth)
}

var names = []string{
	"%P", "%P", "%P", "%P", "'%P'", `"%P"`, `\%P`, `al"ph"a`, `b\et''a`, `$'\x61lpha'`, `$'\142eta'`, `$'gamm\u0061'`, "$a", "$b", `"$a"`, "${b}",
	"{%P,x}", "al\\\npha", `$"beta"`, "${a:-%P}", "${a:+%P}", "$(echo %P)", "`echo %P`", `"$(printf %s %P)"`, "${a/alpha/%P}", "${a%a}a",
}

var arguments = []string{
	"x", "y", "-v", "'two words'", `"$a"`, "$b", `"$a $b"`, `a\ b`, "''", `""`, "{1..3}", "x{p,q}y", "{a,b{c,d}}", "'$(alpha no)'", `"\$(beta no)"`,
	`$'t\tab'`, "a#b", `"it's"`, `'"'`, `\;`, "${#a}", "$((1+2))", "${a^^}", "${b:1:2}", "${a#a}", "$(%P in)", `"$(say %P)"`, "$a{x,y}", `"${a}"{x,y}`,
	`"${u:-d e}"`, `${u:-"d e"}`, `"\a\\"`, "x=~", "~/f", "~", `"~"`, "[", "{}", "{x}", "nomatch*", `"$*"`, `"$@"`, "$1", "x$'\\0'y", "a\rb",
}

var assignments = []string{
	"a=%P", "b=%P", "a=%P", "a='%P 1'", "a=$b", "b=$a", "a=%P b=$a", "export a=%P", "declare b=%P", "local a=%P", "readonly a", "readonly b=%P",
	"a=(%P x)", "a[0]=%P", "a+=' more'", "printf -v a %P", "read a <<<%P", "unset a; a=%P", "eval a=%P", ": ${b:=%P}", "for a in %P %P; do :; done",
	"set -- %P z", "shift", "a=%P :", "a=%P eval :", "declare -l a; a=BETA", "builtin export b=%P", "a=%P b=$a true", "a=%P </nonexistent",
	"IFS=l", "IFS=' :'; a=%P:x", "return", "break", "continue", ": $((1/0))", "export -n a", "declare -g a=%P", "mapfile -t a <<<%P", "cd sub",
}

var wrapped = []string{
	"env %C", "env -u X -- %C", "env A=1 B=2 %C", "env -S '%P one \"t wo\"' %W", "env -C / %C", "env -vuX %C", "env --unset X %C", "command %C",
	"command -- %C", "builtin command %C", "(exec %C)", "(exec -a other %C)", "nohup %C", "nice %C", "nice -n 3 %C", "nice -3 %C", "nice --adj 2 %C",
	"time %C", "time -p %C", "timeout 9 %C", "timeout -s KILL -k1 9 %C", "timeout --signal=TERM --foreground 9 %C", "stdbuf -oL -e 0 %C",
	"echo 1 2 | xargs %C", "echo 1 2 | xargs -n1 %C", "echo 1 | xargs -I @ %P x@y", "echo 1 | xargs -i %P {}", "echo 1 | xargs -rL 1 -- %C",
	`find . -maxdepth 0 -exec %P {} \;`, "find . -maxdepth 0 -execdir %P x {} +", `find . -maxdepth 0 -exec say \; -exec %P ';'`,
	"flock -s lock %C", "flock -s -w 9 lock -c '%P locked'", "setsid -w %C", "nice env timeout 9 %C", "V=1 %C", "a=%P %C", "! %C", ">/dev/null %C",
	`sh -c '"$@"' _ %C`, `sh -c '$0 x' %P`, `a=%P sh -c '$a child'`, `env a=%P bash -c '$a child'`, `sh -c '${a:-gamma} child'`,
	`env -u a sh -c '$a gamma'`, "awk 'BEGIN { system(\"%P awk\") }'", "echo | sed '1e %P sed'",
}

var oddities = []string{
	"x='z[$(%P sub)]'; : $((x))", "x='z[$(%P sub)]'; [[ $x -eq 1 ]]", "let 'z[$(%P let)]=1'", "[[ -v 'z[$(%P v)]' ]]", "test -v 'z[$(%P v)]'",
	"printf -v 'z[$(%P v)]' x", "read 'z[$(%P r)]' <<<1", "declare 'z[$(%P d)]=1'", "declare -a 'z=($(%P d))'", "declare -i n='z[$(%P i)]'",
	"x='z[$(%P i)]'; : ${!x}", "x='$(%P p)'; : ${x@P}", "(PS4='$(%P ps)'; set -x; :)", "BASH_ENV='$(%P env)' bash -c :", "z=(1); unset 'z[$(%P u)]'",
	`: "${u:-'$(%P q)'}"`, "z[$(%P i)]=1", "z=([$(%P i)]=1)", ": ${a:$(%P s)}", ": ${a/$(%P r)/$(%P w)}", ": $[ $(%P old) + 1 ]", "x='z[$(%P s)]'; : ${a:x}",
	"[[ x == @($(%P glob)) ]]", "[[ x =~ $(%P re) ]]", "z=(%P 'a b'); \"${z[@]}\"", "z=(x %P); ${z[1]}", "n=a; ${!n} indirect", "declare -n r=a; r=%P",
	"shopt -s expand_aliases; alias go='%P al'\ngo x", "hash -p \"$(command -v %P)\" other; other", "mapfile -C %P -c 1 z <<<1", "echo %P x > s; . ./s",
	"echo %P x > s; sh s", "# comment \\\n%C", "%P a\r# x; %P hidden", "%P a\\\r\n%P next", "cat <<E\na\\\nE\n$(%P doc)\nE", "cat <<E\nE\\\n\n%P after\nE",
	"cat <<'E'\na\\\nE\n%P after", "cat <<-E\n\t$(%P tab)\n\tE", "cat <<E; %P same\n`%P tick`\nE", "cat <<\"E\"\n$(%P never)\nE", "cat <<E\n'$(%P q)'\nE",
	"echo `echo \\`%P deep\\``", "echo \"`%P \\\"q\\\"`\"", "echo $(case x in x) %P c;; esac)", "echo $(# )\n%P c\n)", "echo ${u:-`%P t`} ${u:-<(%P ps)}",
	"trap 'a=%P' DEBUG", "printf '%s\\n' '%P p' | sh", "echo -e '%P\\n%P' | bash", "command_not_found_handle() { %P h; }; missing", "jobs -x %P j",
	"exec 4<<<'%P fd'; sh <&4", "exec 4<<<'%P fd'; sh /dev/fd/4", "echo '#%P x' | { read -n1; sh; }", "%P $(<<<x cat)", "coproc %P co", "x=$(say %P); $x",
	"say() { gamma fn; }; say", "say() { :; }; unset -f say; say real", "(say() { :; }); say real", "say() { :; }; command say real", "((1)) && ((%P) )",
	"echo $(:)#x; %P hash", "echo \"\"#x; %P hash", "echo ${a}#x $a#y; %P hash", "echo <(:)#x; %P hash", "echo `: #`; %P tick", "echo `# '\n`; %P tick # '",
	"echo $(cat <<E\nx\nE\n); %P after", "cat <<E\n$(: '\nE\n%P early\n')\nE", "cat <<EF\nE\\\nF\n%P early\nEF", "cat <<E\n${u:-\nE\n%P early\n}\nE", "cat <<''\n\n%P after\n",
	"cat <<$'E'\nE\n%P after", "cat <<E\\F\n$(%P never)\nEF\n%P after", "cat <<\"E\\F\"\nE\\F\n%P after\nEF", "cat <<E\\\nF\n$(%P doc)\nEF", "echo \"$\\\n(%P split)\"",
	"echo \"${u:-\"}\"}\"; %P q # \"", "echo ${u:-'}'}; %P q #'", "echo \"${u:-'}\"; %P q; : \"'}\"", "echo ${a/x/<(%P ps)} \"${a#<(%P ps)}\"", "[[ x =~ <(%P ps) ]]", "[[ x =~ (x|$(%P re)) ]]",
	"echo $\"$(%P tr)\"", "echo \\ #x; %P hash", "echo x\\\n#y; %P hash", "z=(x)#y; %P hash", "echo {$,x}a", "echo `echo \\`echo '\\`; %P q; echo \\`'\\``", "echo $(cat <<'E'\nx\nE)\n%P after\nE\n)", "echo $(cat <<E\nx\nE); %P after", "cat <<E\n${a}E\n# $(%P late)\nE", "cat <<E\n$(:)E\n# $(%P late)\nE", "cat <<E\n$a\\\nE\n# $(%P late)\nE", "cat <<-E\n\t$a\tE\n# $(%P late)\nE",
	"cat <<E\n\\\nE\n%P after\nE", "cat <<E\n$E\n# $(%P late)\nE", "cat <<E\na\\\n\\\nE\n# $(%P late)\nE", "cat <<E\na\\\\\nE\n%P after\nE", "cat <<-E\na\\\n\tE\n# $(%P late)\nE", "cat <<E\n$\\\nE\n# $(%P late)\nE",
	"cat <<-'\tE'\nE\n\tE\n%P after", "cat <<$'\\x45'\nE\n%P after", "cat <<$\"E\"\nE\n%P after", "cat <<E $(:\n%P in\n)\nE", "cat <<E; z=(\nE\n); %P after", "cat <<E; [[ x &&\nE\ny ]]; %P after", "cat <<E; case x in\nE\nx) %P c; esac",
	"sh -c 'echo &>/dev/null %P amp'", "sh -c '((%P))'", "sh -c '[[ a || %P ]]'", `sh -c "echo \$'\\'; %P q #'"`, "sh -c 'alpha {x,y}'", "sh -c 'alpha x=~'", "sh -c 'echo $[ 1 | %P ]'",
	"sh -c 'echo $(cat <<E)\n%P after\nE'", "sh -c 'a=alpha; a+=x; $a y'", "sh -c 'a=alpha; declare a=beta; $a y'", "sh -c 'a=alpha; printf -v a beta; $a y'",
	"echo $((1))#x; %P hash", "shopt -s extglob\necho @(a)#x; %P hash", "declare z=(x)#y; %P hash", "cat <<E\n$\\\n(%P split)\nE", "cat <\\\n<'E'\n'\nE\n%P after #'", "echo $a\\\n#x; %P hash", "echo ''\\\n#x; %P hash", "echo \\\n#'\n%P after #'", "z[1]#x; %P hash", "z=#x; %P hash", "echo $#;%P x", "echo `echo '`; %P q; echo `'`", "echo \"`echo \"`; %P q; : \"`\"`\"", "echo `cat <<E`\n%P after\nE", "echo $(cat <<E)\n%P after\nE", "echo $(cat <<E\nx\nE)\n%P after\nE\n)", "echo ${z[$(%P i)]} ${#a[$(%P n)]}", ": \"`%P \\$a`\"",
	"%P a\vb\fc", "((%P x); %P y)", "echo $((%P x) )", "select s in 1; do %P $s; break; done <<<1", "echo \"${a#'$(%P q)'}\" \"${u:-\"$(%P dq)\"}\"", "echo $'\\''; %P q #'",
}

var compounds = []string{
	"%S; %S", "%S\n%S", "%C && %S", "%C || %S", "no && %A || %A", "%A && no && %A", "%C | %S", "%C |& %C", "{ %S\n} &\nwait", "( %S\n)", "{ %S\n}",
	"{ %S\n} </nonexistent", "{ %S\n} >/dev/null", "if %C; then %S\nfi", "if no; then %S\nelse %S\nfi", "if no; then :; elif %A; no; then %A; else %S\nfi",
	"for i in 1 2; do %S\n%A\ndone", "for i in $(say 1 2); do %S\n%A\ndone", "for c in %P %P; do $c; %S\ndone", "for ((i%N=0; i%N<2; i%N++)); do %S\n%A\ndone",
	"echo -e '1\\n2' | while read -r l; do %S\n%A\ndone", "for i in 1 2; do %A; no || break; %A; done", "until %S\ntrue; do %S\ndone",
	"case $a in alpha) %S\n;; *) %S\n;; esac", "case x in x) %A ;& y) %S\n;;& $(%P pat)) %A;; esac",
	"f%N() { %S\n}; f%N", "function f%N { %S\n%A\n}; %A; f%N %W; f%N", `f%N() { "$@"; }; f%N %C`, "f%N() { %A; no || return; %A; }; f%N", "f%N() ( %S\n); f%N",
	"f%N() { local a=%P; %S\n}; f%N", `f%N() { %S` + "\n" + `%A; [ $((n%N += 1)) -gt 1 ] || f%N x "$@"; }; f%N`, "f%N() { %S\n}; export -f f%N; bash -c f%N",
	": $( %S\n)", ": \"$( %S\n)\"", "v=$( %S\n)", ": ${u:-$( %S\n)}", ": $(( $( { %S\n} >/dev/null; echo 1) + 1 ))", "cat <( %S\n)", ": > \"/dev/null$( { %S\n} >/dev/null)\"",
	"cat <<E%N\n$( %S\n)\nE%N\n:", "cat <<< \"$( %S\n)\"", "[[ -n $( %S\n) ]]", "z=( $( %S\n) )", "for i in $( %S\n); do :; done",
	"bash -c %Q", "sh -c %Q", "bash -ec %D", "bash --norc -o pipefail -c -- %Q name", "bash -oc pipefail %Q", "env bash -c %D", "eval %Q", "eval %D", "eval -- %Q",
	"(trap %Q EXIT; %A)", "trap %Q EXIT", "(trap %Q ERR; %A; no)", "bash <<'E%N'\n%S\nE%N\n:", "bash -s x <<< %Q", "printf %s %Q | bash", "cat <<'E%N' | bash\n%S\nE%N\n:",
	"source <(printf %s %Q)", "bash <(printf %s %Q)", ". /dev/stdin <<< %Q", "s=%Q; eval \"$s\"", "s=%Q; bash -c \"$s\"", "echo 1 | xargs bash -c %Q",
	`find . -maxdepth 0 -exec bash -c 'eval "$1"' _ %Q \;`, "time { %S\n}", "! { %S\n}",
}
