//go:build linux

package main

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/jail-sandbox/jail/internal/runca"
)

// A source sends as many bytes as it is asked for, on loopback.
type source struct {
	site
	listener net.Listener
}

func (l *lab) newSource(secure bool) source {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	authority, authorityErr := runca.New([]string{"127.0.0.1"})
	if err := errors.Join(err, authorityErr); err != nil {
		l.check(err)
		return source{site: site{lab: l}, listener: new(net.TCPListener)}
	}
	if secure {
		listener = tls.NewListener(listener, &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			return authority.Leaf("127.0.0.1")
		}})
	}
	zeros := make([]byte, 256<<10)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go sendOnRequest(conn, zeros)
		}
	}()
	s := source{l.newSite(fmt.Sprint("source-", secure)), listener}
	// bench/network lies beside this program, where not every sandbox may run it.
	self, err := os.Executable()
	l.check(err)
	l.run(s.plain("cp", self+"-network", "client"))
	return s
}

func sendOnRequest(conn net.Conn, zeros []byte) {
	defer conn.Close()
	for size := int64(0); binary.Read(conn, binary.BigEndian, &size) == nil; {
		for ; size > 0; size -= int64(len(zeros)) {
			if _, err := conn.Write(zeros[:min(size, int64(len(zeros)))]); err != nil {
				return
			}
		}
	}
}

// A path is a way from the client to a source.
type path struct {
	name string
	// around starts the client in a sandbox, and flags are the client's own.
	around, flags []string
}

// The order of [source.paths].
const (
	direct = iota
	tunnelled
	captured
	firstPeer
)

func (s source) paths() []path {
	const host = "127.0.0.1"
	settings := s.write(filepath.Join(s.home, "sandbox.json"), strings.ReplaceAll(srtSettings, "api.test", host))
	s.write(filepath.Join(s.home, ".codex/config.toml"), strings.ReplaceAll(codexSettings, "api.test", host))
	jail := []string{s.jail, "--allow-domain", host, "--"}
	return []path{
		direct:    {name: "direct"},
		tunnelled: {name: "jail", around: jail},
		captured:  {name: "jail, proxy variables ignored", around: jail, flags: []string{"-direct"}},
		{name: "codex", around: []string{filepath.Join(s.peers, "codex"), "sandbox", "-P", "listed", "--"}},
		{name: "fence", around: []string{filepath.Join(s.peers, "fence"), "-s", settings, "--"}},
		{name: "srt", around: []string{filepath.Join(s.peers, "srt"), "-s", settings, "--"}},
	}
}

// client runs bench/network. After each count, it calls step with the result
// and the pid of the outermost process.
func (s source) client(p path, task string, counts []int, step func(result float64, pid int)) {
	if s.err != nil {
		return
	}
	argv := slices.Concat(p.around, []string{s.path("client")}, p.flags, []string{task, s.listener.Addr().String()})
	for _, count := range counts {
		argv = append(argv, strconv.Itoa(count))
	}
	cmd := s.plain(argv...).cmd()
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	input, inputErr := cmd.StdinPipe()
	output, outputErr := cmd.StdoutPipe()
	if s.check(errors.Join(inputErr, outputErr, cmd.Start())); s.err != nil {
		return
	}
	var err error
	results := bufio.NewReader(output)
	for range counts {
		var result float64
		if _, err = fmt.Fscanln(results, &result); err != nil {
			break
		}
		step(result, cmd.Process.Pid)
		_, _ = io.WriteString(input, "\n")
	}
	if err := errors.Join(err, input.Close(), cmd.Wait()); err != nil {
		s.check(fmt.Errorf("%q: %w\n%s", argv, err, &complaints))
	}
}

// compare returns each path's median result, over rounds in changing order.
func (s source) compare(paths []path, rounds int, task string, count int) []float64 {
	samples := make([][]float64, len(paths))
	random := rand.New(rand.NewPCG(1, 1))
	for range max(1, int(float64(rounds)*s.effort)) {
		for _, i := range random.Perm(len(paths)) {
			s.client(paths[i], task, []int{count}, func(result float64, _ int) { samples[i] = append(samples[i], result) })
		}
	}
	medians := make([]float64, len(paths))
	for i := 0; i < len(paths) && s.err == nil; i++ {
		medians[i] = median(samples[i])
	}
	return medians
}

func measureDownload(l *lab) (figures []figure) {
	for _, kind := range []struct {
		name, task string
		secure     bool
	}{{"TLS download", "download-tls", true}, {"plain TCP download", "download", false}} {
		s := l.newSource(kind.secure)
		paths := s.paths()
		speed := s.compare(paths, 5, kind.task, 1000)
		_ = s.listener.Close()
		for _, i := range []int{tunnelled, captured} {
			figures = append(figures, figure{kind.name + " in " + paths[i].name, speed[i], "direct", speed[direct], "MB/s", atLeast(0.9)})
		}
		for i := firstPeer; i < len(paths); i++ {
			figures = append(figures, figure{kind.name + " in jail", speed[tunnelled], paths[i].name, speed[i], "MB/s", atLeast(1)})
		}
	}
	return figures
}

func measureConnect(l *lab) (figures []figure) {
	s := l.newSource(false)
	defer s.listener.Close()
	paths := s.paths()
	micros := s.compare(paths, 3, "connect", 200)
	for _, i := range []int{tunnelled, captured} {
		figures = append(figures, figure{"added to a new connection in " + paths[i].name, micros[i] - micros[direct], "the budget", 300, "µs", atMost(1)})
	}
	for i := firstPeer; i < len(paths); i++ {
		figures = append(figures, figure{"added to a new connection in jail", micros[tunnelled] - micros[direct], paths[i].name, micros[i] - micros[direct], "µs", atMost(1)})
	}
	return figures
}

func measureConnections(l *lab) []figure {
	s := l.newSource(false)
	defer s.listener.Close()
	var megabytes []float64
	note := func(_ float64, pid int) {
		kB, err := residentKB(pid)
		l.check(err)
		megabytes = append(megabytes, kB/1000)
	}
	jail := s.paths()[tunnelled]
	s.client(jail, "hold", []int{5000}, note)
	if s.client(jail, "download", []int{100, 10_000}, note); l.err != nil {
		return nil
	}
	return []figure{
		{"jail's memory with 5,000 open connections", megabytes[0], "the budget", 150, "MB", atMost(1)},
		{"jail's memory after a 10 GB download", megabytes[2], "after 0.1 GB", megabytes[1], "MB", atMost(1.05)},
	}
}
