package socks5

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
)

func accept(input string, check func(string) bool) (target, replies, left string, err error) {
	in, out := bytes.NewBufferString(input), new(bytes.Buffer)
	host, port, err := Accept(struct {
		io.Reader
		io.Writer
	}{in, out}, check)
	return fmt.Sprint(host, " ", port), out.String(), in.String(), err
}

func isRight(password string) bool { return password == "right" }

const (
	open    = "\x05\x01\x00"
	login   = "\x05\x02\x00\x02\x01\x01u\x05right"
	request = "\x05\x01\x00\x03\x06a.test\x01\xbb"
)

func TestAccept(t *testing.T) {
	for _, test := range []struct {
		input           string
		check           func(string) bool
		target, replies string
	}{
		{open + request, nil, "a.test 443", "\x05\x00"},
		{open + "\x05\x01\x00\x01\x01\x02\x03\x04\x00\x50", nil, "1.2.3.4 80", "\x05\x00"},
		{open + "\x05\x01\x00\x04" + strings.Repeat("\x00", 15) + "\x01\x00\x50", nil, "::1 80", "\x05\x00"},
		{login + request, isRight, "a.test 443", "\x05\x02\x01\x00"},
	} {
		if target, replies, left, err := accept(test.input+"early", test.check); err != nil || target != test.target || replies != test.replies || left != "early" {
			t.Errorf("%q: got %q, %q, %q, %v", test.input, target, replies, left, err)
		}
		for size := range len(test.input) {
			if _, replies, _, err := accept(test.input[:size], test.check); err == nil || replies == "" {
				t.Errorf("%q: replied %q, with %v", test.input[:size], replies, err)
			}
		}
	}
}

func FuzzAccept(f *testing.F) {
	f.Add(login + request)
	f.Add(open + request)
	f.Add(strings.Replace(login, "right", "wrong", 1) + request)
	f.Fuzz(func(t *testing.T, input string) {
		_, replies, _, err := accept(input, isRight)
		if err == nil && !strings.Contains(input, "\x05right") || replies == "" {
			t.Errorf("replied %q, with %v", replies, err)
		}
	})
}
