//go:build linux

package everyday

import (
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

const cProgram = `printf '#include <stdio.h>\nint main(void) { int answer = 42;\nreturn puts("built") < 0; }\n' >main.c
`

func TestMakeAndGCC(t *testing.T) {
	job{prepare: needs("make", "gcc"), setUp: cProgram + `for i in 1 2 3; do echo "int f$i(void) { return $i; }" >f$i.c; done
		printf 'all:\n\t+$(MAKE) app\napp: main.o lib.a\n\tgcc -o $@ $^\nlib.a: f1.o f2.o f3.o\n\tar rcs $@ $^\n' >Makefile`,
		script: `make -sj4; strip app; install -D app out/bin/app; out/bin/app; make -q app`, want: "built\n",
	}.run(t)
}

func TestDebuggerAndStrace(t *testing.T) {
	job{prepare: needs("gcc", "gdb", "strace"), setUp: cProgram + `gcc -g main.c`, script: `
		gdb -nx -batch -ex 'break 3' -ex run -ex 'set var answer += 1' -ex 'print answer' -ex continue ./a.out >log; grep -x -e '.1 = 43' -e built log
		strace -f -e trace=mkdir,mkdirat -o trace sh -c 'mkdir made; true'; grep -c 'made.* = 0' trace`,
		want: "$1 = 43\nbuilt\n1\n",
	}.run(t)
}

func TestShellsAndArchives(t *testing.T) {
	job{prepare: needs("zsh"), script: `
		zsh -fc $'cat <<E\nheredoc\nE\ncat =(echo file)'
		diff <(echo a) <(echo a); echo out | tee /dev/stdout | cat >/dev/null; mkfifo pipe; echo fifo >pipe & cat pipe; wait
		mkdir d; (umask 077; echo x >d/f); ln d/f d/g; ln -s f d/l; touch -d @86400 d/f; flock d/f tar czf d.tgz d; rm -r d; tar xzf d.tgz
		stat -c '%a %h %Y' d/g`,
		want: "heredoc\nfile\nfifo\n600 2 86400\n",
	}.run(t)
}

func writeWheel(f *harness.Fixture) {
	f.Tool("python3")
	f.Write("wheel/hello/__init__.py", `print("installed")`)
	f.Write("wheel/hello/.vscode/settings.json", "{}")
	f.Write("wheel/hello-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: hello\nVersion: 1\n")
	f.Write("wheel/hello-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
	f.Write("wheel/hello-1.dist-info/RECORD", "")
	outside(f, "cd wheel; python3 -m zipfile -c ../hello-1-py3-none-any.whl *")
}

func TestPython(t *testing.T) {
	job{prepare: func(f *harness.Fixture) {
		writeWheel(f)
		f.Write("main.py", `import asyncio, multiprocessing, netrc, os, sqlite3, time
from concurrent.futures import ProcessPoolExecutor

async def echo():
    await asyncio.to_thread(time.sleep, 0.01)
    server = await asyncio.start_server(lambda _, w: (w.write(b"asyncio"), w.close()), "127.0.0.1", 0)
    reader, _ = await asyncio.open_connection(*server.sockets[0].getsockname())
    print((await reader.read()).decode())

if __name__ == "__main__":
    for method in "fork", "forkserver", "spawn":
        with ProcessPoolExecutor(2, multiprocessing.get_context(method)) as pool:
            print(method, sum(pool.map(abs, [-1, -2])))
    asyncio.run(echo())
    print(*sqlite3.connect("db").execute("pragma journal_mode=wal").fetchone())
`)
	},
		script: `python3 -m venv venv; . venv/bin/activate; python main.py
			pip -q install --no-index *.whl; python -c 'import hello'; pip -q uninstall -y hello`,
		want: "fork 3\nforkserver 3\nspawn 3\nasyncio\nwal\ninstalled\n",
	}.run(t)
}

// Chromium's own sandbox needs namespaces, which a confined command can't make.
func TestHeadlessChromium(t *testing.T) {
	t.Parallel()
	harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
		f.Tool("chromium")
		f.Write(f.InHome(".config/chromium/Default/Cookies"), harness.Secret)
		f.Write("page.html", `<body><script>document.body.append(6 * 7, " rendered")</script>`)
		result := f.Script(`chromium --headless --no-sandbox --disable-gpu --disable-quic --no-first-run --disable-background-networking \
			--disable-component-update --disable-sync --log-level=3 --host-resolver-rules='MAP * ~NOTFOUND' --dump-dom "file://$PWD/page.html"`).Run()
		wantNotice(t, result.WantExit(0).WantStdout("42 rendered"), "")
	})
}
