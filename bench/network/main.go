// Network is the client of the benchmark's network rows. It runs inside each
// sandbox and times itself, so that start-up is left out.
//
//	network [-direct] download|download-tls|connect|hold ADDRESS COUNT...
//
// For each count it prints one number, then waits for a line or the end of its
// input. It tunnels through HTTPS_PROXY, whatever NO_PROXY says.
package main

import (
	"bufio"
	"crypto/tls"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"time"
)

type client struct {
	address string
	// proxy is nil for a direct connection.
	proxy *url.URL
	held  []net.Conn
}

func main() {
	log.SetFlags(0)
	direct := flag.Bool("direct", false, "ignore HTTPS_PROXY")
	flag.Parse()
	c := &client{address: flag.Arg(1)}
	measure := map[string]func(int) (float64, error){
		"download":     func(megabytes int) (float64, error) { return c.download(megabytes, false) },
		"download-tls": func(megabytes int) (float64, error) { return c.download(megabytes, true) },
		"connect":      c.connect,
		"hold":         c.hold,
	}[flag.Arg(0)]
	if measure == nil || flag.NArg() < 3 {
		log.Fatal("usage: network [-direct] download|download-tls|connect|hold ADDRESS COUNT...")
	}
	if proxy := os.Getenv("HTTPS_PROXY"); proxy != "" && !*direct {
		c.proxy = check(url.Parse(proxy))
		awaitListener(c.proxy.Host)
	}
	input := bufio.NewScanner(os.Stdin)
	for _, count := range flag.Args()[2:] {
		fmt.Println(check(measure(check(strconv.Atoi(count)))))
		input.Scan()
	}
}

// awaitListener is for a peer that starts its command before its proxy.
func awaitListener(address string) {
	for range 100 {
		if conn, err := net.Dial("tcp", address); err == nil {
			_ = conn.Close()
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func check[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func (c *client) dial() (net.Conn, error) {
	if c.proxy == nil {
		return net.Dial("tcp", c.address)
	}
	conn, err := net.Dial("tcp", c.proxy.Host)
	if err != nil {
		return nil, err
	}
	head := "CONNECT " + c.address + " HTTP/1.1\r\nHost: " + c.address + "\r\n"
	if password, ok := c.proxy.User.Password(); ok {
		head += "Proxy-Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(c.proxy.User.Username()+":"+password)) + "\r\n"
	}
	if _, err := io.WriteString(conn, head+"\r\n"); err != nil {
		return nil, err
	}
	answer, err := http.ReadResponse(bufio.NewReaderSize(conn, 512), nil) //nolint:bodyclose // the body is the tunnel
	if err == nil && answer.StatusCode != http.StatusOK {
		err = errors.New("the proxy answered " + answer.Status)
	}
	return conn, err
}

// fetch asks the server for size bytes, and reads them into buffer.
func fetch(conn net.Conn, size int, buffer []byte) error {
	_, err := conn.Write(binary.BigEndian.AppendUint64(nil, uint64(size)))
	for err == nil && size > 0 {
		var n int
		n, err = conn.Read(buffer)
		size -= n
	}
	return err
}

// download returns megabytes a second.
func (c *client) download(megabytes int, secure bool) (float64, error) {
	conn, err := c.dial()
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	if secure {
		conn = tls.Client(conn, &tls.Config{InsecureSkipVerify: true})
	}
	began := time.Now()
	err = fetch(conn, megabytes*1e6, make([]byte, 256<<10))
	return float64(megabytes) / time.Since(began).Seconds(), err
}

func (c *client) open() (net.Conn, error) {
	conn, err := c.dial()
	if err != nil {
		return nil, err
	}
	return conn, fetch(conn, 1, []byte{0})
}

// connect returns the median microseconds from a dial to the server's first byte.
func (c *client) connect(count int) (float64, error) {
	times := make([]time.Duration, count)
	for i := range times {
		began := time.Now()
		conn, err := c.open()
		if err != nil {
			return 0, err
		}
		times[i] = time.Since(began)
		_ = conn.Close()
	}
	slices.Sort(times)
	return times[count/2].Seconds() * 1e6, nil
}

// hold returns how many connections are open, having used each once more.
func (c *client) hold(count int) (float64, error) {
	for range count {
		conn, err := c.open()
		if err != nil {
			return 0, fmt.Errorf("connection %d: %w", len(c.held)+1, err)
		}
		c.held = append(c.held, conn)
	}
	buffer := make([]byte, 64<<10)
	for _, conn := range c.held {
		if err := fetch(conn, len(buffer), buffer); err != nil {
			return 0, err
		}
	}
	return float64(len(c.held)), nil
}
