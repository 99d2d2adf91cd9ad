// Selftalk uses the ways in which one run's processes talk to each other, and
// prints how each went.
package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func main() {
	here, _ := os.Getwd()
	for _, check := range []struct {
		name string
		run  func() error
	}{
		{"tcp", stream("tcp", "127.0.0.1:0")},
		{"tcp, another loopback address", stream("tcp", "127.0.0.2:0")},
		{"tcp, any address", stream("tcp", ":0")},
		{"tcp, any IPv4 address", stream("tcp4", "0.0.0.0:0")},
		{"tcp, IPv6", stream("tcp", "[::1]:0")},
		{"tcp, a port found free", freePort},
		{"tcp, a server that has closed", closedServer},
		{"tcp, connecting twice", connectTwice},
		{"tcp, many unused sockets", manySockets},
		{"udp", datagrams},
		{"unix, relative", stream("unix", "relative.sock")},
		{"unix, absolute", stream("unix", filepath.Join(here, "absolute.sock"))},
		{"unix, in /dev/shm", stream("unix", "/dev/shm/selftalk"+strconv.FormatInt(time.Now().UnixNano(), 36))},
		{"unix, abstract", stream("unix", "@selftalk"+strconv.FormatInt(time.Now().UnixNano(), 36))},
		{"unix, packets", stream("unixpacket", "packets.sock")},
		{"unix, renamed", renamedSocket},
		{"unix, datagram pair", datagramPair},
		{"interfaces", interfaces},
		{"shared memory", sharedMemory},
		{"fifo", fifo},
		{"signal to a group", signalGroup},
	} {
		fmt.Printf("%s: %v\n", check.name, check.run())
	}
}

func stream(network, address string) func() error {
	return func() error {
		listener, err := net.Listen(network, address)
		if err != nil {
			return err
		}
		defer listener.Close()
		return greet(listener, listener.Addr().String())
	}
}

func greet(listener net.Listener, address string) error {
	client, err := net.Dial(listener.Addr().Network(), address)
	if err != nil {
		return err
	}
	defer client.Close()
	server, err := listener.Accept()
	if err != nil {
		return err
	}
	if _, err := server.Write([]byte("hello")); err != nil {
		return err
	}
	server.Close()
	return expect(client, "hello")
}

// expect reads to the end, which shows that no copy of the other side is still open.
func expect(from io.Reader, want string) error {
	if got, err := io.ReadAll(from); err != nil || string(got) != want {
		return fmt.Errorf("read %q: %w", got, err)
	}
	return nil
}

func freePort() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	if err := unix.Bind(fd, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}); err != nil {
		return err
	}
	name, _ := unix.Getsockname(fd)
	bound, _ := name.(*unix.SockaddrInet4)
	unix.Close(fd)
	return stream("tcp", "127.0.0.1:"+strconv.Itoa(bound.Port))()
}

func closedServer() error {
	listener, err := net.Listen("tcp", "127.0.0.3:0")
	if err != nil {
		return err
	}
	listener.Close()
	if _, err = net.Dial("tcp", listener.Addr().String()); errors.Is(err, syscall.ECONNREFUSED) {
		return nil
	}
	return fmt.Errorf("not refused: %w", err)
}

func connectTwice() error {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return err
	}
	defer listener.Close()
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	address, _ := listener.Addr().(*net.TCPAddr)
	to := &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: address.Port}
	if err := unix.Connect(fd, to); err != nil {
		return err
	}
	if err := unix.Connect(fd, to); !errors.Is(err, unix.EISCONN) {
		return fmt.Errorf("the second connect: %w", err)
	}
	return nil
}

func manySockets() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()
	for range 300 {
		fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
		if err != nil {
			return err
		}
		unix.Close(fd)
	}
	return greet(listener, listener.Addr().String())
}

func datagrams() error {
	server, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer server.Close()
	client, err := net.Dial("udp", server.LocalAddr().String())
	if err != nil {
		return err
	}
	defer client.Close()
	if _, err := client.Write([]byte("ping")); err != nil {
		return err
	}
	_, sender, err := server.ReadFrom(make([]byte, 4))
	if err != nil {
		return err
	}
	if _, err := server.WriteTo([]byte("pong"), sender); err != nil {
		return err
	}
	return expect(io.LimitReader(client, 4), "pong")
}

func renamedSocket() error {
	listener, err := net.Listen("unix", "before.sock")
	if err != nil {
		return err
	}
	defer listener.Close()
	defer os.Remove("after.sock")
	if err := os.Rename("before.sock", "after.sock"); err != nil {
		return err
	}
	return greet(listener, "after.sock")
}

func datagramPair() error {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	for _, message := range [...]string{"one", "two"} {
		if _, err := unix.Write(pair[0], []byte(message)); err != nil {
			return err
		}
	}
	if n, err := unix.Read(pair[1], make([]byte, 100)); n != len("one") {
		return fmt.Errorf("read %d bytes: %w", n, err)
	}
	return nil
}

func interfaces() error {
	lo, err := net.InterfaceByName("lo")
	if err == nil && lo.Flags&net.FlagUp == 0 {
		return errors.New("lo is down")
	}
	return err
}

func sharedMemory() error {
	id, err := unix.SysvShmGet(unix.IPC_PRIVATE, 4096, 0o600)
	if err != nil {
		return err
	}
	_, attachErr := unix.SysvShmAttach(id, 0, 0)
	_, removeErr := unix.SysvShmCtl(id, unix.IPC_RMID, nil)
	return errors.Join(attachErr, removeErr)
}

func fifo() error {
	if err := unix.Mkfifo("fifo", 0o600); err != nil {
		return err
	}
	defer os.Remove("fifo")
	writer := exec.Command("sh", "-c", "printf hello > fifo")
	if err := writer.Start(); err != nil {
		return err
	}
	reader, err := os.Open("fifo")
	if err != nil {
		return err
	}
	defer reader.Close()
	return errors.Join(expect(reader, "hello"), writer.Wait())
}

func signalGroup() error {
	sleeper := exec.Command("sleep", "100")
	sleeper.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := sleeper.Start(); err != nil {
		return err
	}
	if err := unix.Kill(-sleeper.Process.Pid, unix.SIGKILL); err != nil {
		return errors.Join(err, sleeper.Process.Kill())
	}
	if sleeper.Wait() == nil {
		return errors.New("it slept on")
	}
	return nil
}
