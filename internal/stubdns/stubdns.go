// Package stubdns answers DNS queries with made-up addresses, so that a later
// connection shows which name it is for. It never sends a query.
package stubdns

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/jail-sandbox/jail/internal/hostname"
)

// The addresses come from 198.18.0.0/15, which is set aside for benchmarks.
const (
	firstAddress = 198<<24 | 18<<16 + 1
	maxNames     = 1<<16 - 2
	timeToLive   = 60
)

// An Outcome is how a name is answered.
type Outcome uint8

// The outcomes.
const (
	NoSuchName Outcome = iota
	MadeUp
	Loopback
)

// A Table remembers which name each address stands for. The zero value is ready.
type Table struct {
	mu      sync.Mutex
	names   []string
	numbers map[string]uint32
}

// Name returns the name that an address was made up for.
func (t *Table) Name(address netip.Addr) (string, bool) {
	if !address.Is4() {
		return "", false
	}
	index := binary.BigEndian.Uint32(address.AsSlice()) - firstAddress
	t.mu.Lock()
	defer t.mu.Unlock()
	if index >= uint32(len(t.names)) {
		return "", false
	}
	return t.names[index], true
}

func (t *Table) address(name string) (address [4]byte, ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	index, known := t.numbers[name]
	if !known {
		if len(t.names) == maxNames {
			return address, false
		}
		if t.numbers == nil {
			t.numbers = map[string]uint32{}
		}
		index = uint32(len(t.names))
		t.names, t.numbers[name] = append(t.names, name), index
	}
	binary.BigEndian.PutUint32(address[:], firstAddress+index)
	return address, true
}

// Answer returns the answer to a query, or nil if it is not one. judge is given
// a normalised name.
func (t *Table) Answer(query []byte, judge func(name string) Outcome) []byte {
	var parser dnsmessage.Parser
	header, err := parser.Start(query)
	if err != nil || header.Response {
		return nil
	}
	answer := dnsmessage.Message{Header: dnsmessage.Header{
		ID: header.ID, OpCode: header.OpCode, Response: true, RecursionDesired: header.RecursionDesired, RecursionAvailable: true,
	}}
	switch question, err := parser.Question(); {
	case err != nil:
		answer.RCode = dnsmessage.RCodeFormatError
	case header.OpCode != 0 || question.Class != dnsmessage.ClassINET:
		answer.Questions, answer.RCode = []dnsmessage.Question{question}, dnsmessage.RCodeNotImplemented
	default:
		var record dnsmessage.ResourceBody
		answer.Questions = []dnsmessage.Question{question}
		if record, answer.RCode = t.lookUp(question, judge); record != nil {
			answer.Answers = []dnsmessage.Resource{{
				Header: dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class, TTL: timeToLive}, Body: record,
			}}
		}
	}
	packed, _ := answer.Pack()
	return packed
}

func (t *Table) lookUp(question dnsmessage.Question, judge func(string) Outcome) (dnsmessage.ResourceBody, dnsmessage.RCode) {
	name, err := hostname.Normalize(question.Name.String())
	if _, isAddress := hostname.Address(name); err != nil || isAddress {
		return nil, dnsmessage.RCodeNameError
	}
	if strings.HasSuffix(name, ".in-addr.arpa") || strings.HasSuffix(name, ".ip6.arpa") {
		return t.reverse(name)
	}
	// A service record such as _grpc._tcp.example.com is about example.com.
	for question.Type != dnsmessage.TypeA && strings.HasPrefix(name, "_") && strings.Contains(name, ".") {
		_, name, _ = strings.Cut(name, ".")
	}
	switch outcome := judge(name); {
	case outcome == NoSuchName:
		return nil, dnsmessage.RCodeNameError
	case question.Type != dnsmessage.TypeA:
		return nil, dnsmessage.RCodeSuccess
	case outcome == Loopback:
		return &dnsmessage.AResource{A: [4]byte{127, 0, 0, 1}}, dnsmessage.RCodeSuccess
	}
	address, ok := t.address(name)
	if !ok {
		return nil, dnsmessage.RCodeServerFailure
	}
	return &dnsmessage.AResource{A: address}, dnsmessage.RCodeSuccess
}

func (t *Table) reverse(query string) (dnsmessage.ResourceBody, dnsmessage.RCode) {
	parts := strings.Split(strings.TrimSuffix(query, ".in-addr.arpa"), ".")
	slices.Reverse(parts)
	address, _ := netip.ParseAddr(strings.Join(parts, "."))
	if name, ok := t.Name(address); ok {
		if pointer, err := dnsmessage.NewName(name + "."); err == nil {
			return &dnsmessage.PTRResource{PTR: pointer}, dnsmessage.RCodeSuccess
		}
	}
	return nil, dnsmessage.RCodeNameError
}
