package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/jail-sandbox/jail/internal/daemon"
	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/serve"
	"github.com/jail-sandbox/jail/profiles"
)

type serveFlags struct {
	runFlags
	port        uint16
	bind        netip.Addr
	allowRemote bool
	hosts       []string
	open, link  bool
}

func newServeCommand() *cobra.Command {
	var flags serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the local daemon and its console",
		Long: `Run a daemon that runs commands over HTTP, streams events and holds prompts.
Its address and token are in daemon.json in the data directory.

While the console is open, a jail process with no terminal asks there. With a
daemon already running, --open and --link reach that one's console.

The flags of a run apply to every command that the daemon runs.`,
		Example: "  jail serve --open\n  jail serve --port 7420 -p node",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return flags.serve(cmd.Context(), cmd.OutOrStdout()) },
	}
	set := cmd.Flags()
	set.SortFlags = false
	set.BoolVar(&flags.open, "open", false, "open the console in a browser")
	set.BoolVar(&flags.link, "link", false, "print a link that opens the console once, within two minutes")
	set.Uint16Var(&flags.port, "port", 0, "listen on port `N` (default: a free one)")
	set.Func("bind", "listen on the IP `ADDRESS` (default: 127.0.0.1, or all with --allow-remote)", setText(&flags.bind))
	set.BoolVar(&flags.allowRemote, "allow-remote", false, "let other machines connect, with no encryption")
	set.StringArrayVar(&flags.hosts, "allow-host", nil, "accept requests that call the daemon `NAME`")

	var ofARun pflag.FlagSet
	flags.register(&ofARun)
	ofARun.VisitAll(func(flag *pflag.Flag) {
		switch flag.Name {
		case "snapshot", "trace-reads", "report", "verbose":
		default:
			set.AddFlag(flag)
		}
	})
	return cmd
}

func (f *serveFlags) address() netip.AddrPort {
	switch {
	case f.bind.IsValid():
		return netip.AddrPortFrom(f.bind, f.port)
	case f.allowRemote:
		return netip.AddrPortFrom(netip.IPv4Unspecified(), f.port)
	}
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), f.port)
}

func (f *serveFlags) serve(ctx context.Context, stdout io.Writer) error {
	stops := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		stops = append(stops, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(ctx, stops...)
	defer stop()
	policy, err := profiles.Load(f.options())
	if err != nil {
		return err
	}
	server, err := serve.Listen(serve.Config{
		Address: f.address(), AllowRemote: f.allowRemote, Hosts: f.hosts, Options: f.options(), Sandbox: f.sandboxConfig(nil),
	})
	if errors.Is(err, daemon.ErrRunning) && (f.open || f.link) {
		f.warn("using the daemon that is already running, with the flags that it was started with")
		return f.showConsole(ctx, policy.DataDir(), stdout)
	}
	if err != nil {
		return err
	}
	if !f.address().Addr().IsLoopback() {
		f.warn("other machines can connect, and tokens and output travel unencrypted; an SSH tunnel is safer")
	}
	f.warn(fmt.Sprintf("serving at %s; the token is in %s", server.URL(), daemon.RecordPath(policy.DataDir())))
	shown := make(chan struct{})
	go func() {
		defer close(shown)
		if !f.open && !f.link {
			f.warn("'jail serve --open' opens the console")
		} else if err := f.showConsole(ctx, policy.DataDir(), stdout); err != nil && ctx.Err() == nil {
			display.Printf(os.Stderr, "%v", err)
		}
	}()
	err = server.Serve(ctx)
	stop()
	<-shown
	return err
}

func (f *serveFlags) showConsole(ctx context.Context, dataDir string, stdout io.Writer) error {
	if f.link {
		link, err := daemon.ConsoleLink(ctx, dataDir)
		if err != nil {
			return err
		}
		fmt.Fprintln(stdout, link.URL)
	}
	if !f.open {
		return nil
	}
	if err := daemon.OpenConsole(ctx, dataDir); err != nil {
		return fmt.Errorf("cannot open a browser: %w; 'jail serve --link' prints a link to paste into one", err)
	}
	f.warn("opened the console; if it does not show, 'jail serve --link' prints a link to paste")
	return nil
}
