package stubdns

import (
	"fmt"
	"net/netip"
	"testing"

	"golang.org/x/net/dns/dnsmessage"
)

func judge(name string) Outcome {
	return map[string]Outcome{"a.test": MadeUp, "localhost": Loopback}[name]
}

func query(t testing.TB, name string, kind dnsmessage.Type) []byte {
	packed, err := (&dnsmessage.Message{
		Header:    dnsmessage.Header{ID: 7},
		Questions: []dnsmessage.Question{{Name: dnsmessage.MustNewName(name), Type: kind, Class: dnsmessage.ClassINET}},
	}).Pack()
	if err != nil {
		t.Fatal(err)
	}
	return packed
}

func TestAnswers(t *testing.T) {
	var table Table
	for _, test := range []struct {
		name string
		kind dnsmessage.Type
		want string
	}{
		{"A.test.", dnsmessage.TypeA, "RCodeSuccess [198 18 0 1]"},
		{"a.test.", dnsmessage.TypeA, "RCodeSuccess [198 18 0 1]"},
		{"a.test.", dnsmessage.TypeAAAA, "RCodeSuccess"},
		{"a.test.", dnsmessage.TypeTXT, "RCodeSuccess"},
		{"_grpc._tcp.a.test.", dnsmessage.TypeSRV, "RCodeSuccess"},
		{"localhost.", dnsmessage.TypeA, "RCodeSuccess [127 0 0 1]"},
		{"1.0.18.198.in-addr.arpa.", dnsmessage.TypePTR, "RCodeSuccess a.test."},
		{"2.0.18.198.in-addr.arpa.", dnsmessage.TypePTR, "RCodeNameError"},
		{"b.test.", dnsmessage.TypeA, "RCodeNameError"},
		{"_x.a.test.", dnsmessage.TypeA, "RCodeNameError"},
		{"127.0.0.1.", dnsmessage.TypeA, "RCodeNameError"},
		{".", dnsmessage.TypeNS, "RCodeNameError"},
	} {
		var answer dnsmessage.Message
		if err := answer.Unpack(table.Answer(query(t, test.name, test.kind), judge)); err != nil {
			t.Fatal(err)
		}
		got := answer.RCode.String()
		for _, record := range answer.Answers {
			switch body := record.Body.(type) {
			case *dnsmessage.AResource:
				got += fmt.Sprint(" ", body.A)
			case *dnsmessage.PTRResource:
				got += " " + body.PTR.String()
			}
		}
		if got != test.want || answer.ID != 7 || answer.Questions[0].Name.String() != test.name {
			t.Errorf("%s %v: got %s in %+v, want %s", test.name, test.kind, got, answer, test.want)
		}
	}
	for address, want := range map[string]string{"198.18.0.1": "a.test", "198.18.0.0": "", "198.18.0.2": "", "::1": ""} {
		if got, _ := table.Name(netip.MustParseAddr(address)); got != want {
			t.Errorf("%s stands for %q", address, got)
		}
	}
}

func TestAFullTableReusesNoAddress(t *testing.T) {
	var table Table
	for i := range maxNames {
		table.address(fmt.Sprint("n", i))
	}
	if address, ok := table.address("one more"); ok {
		t.Errorf("got %v", address)
	}
	if address, _ := table.address("n1"); address != [4]byte{198, 18, 0, 2} {
		t.Errorf("a known name moved to %v", address)
	}
}

func FuzzAnswer(f *testing.F) {
	f.Add(query(f, "a.test.", dnsmessage.TypeA))
	f.Add(query(f, "1.0.18.198.in-addr.arpa.", dnsmessage.TypePTR))
	f.Fuzz(func(t *testing.T, query []byte) {
		var table Table
		packed := table.Answer(query, judge)
		if packed == nil {
			return
		}
		var answer dnsmessage.Message
		if err := answer.Unpack(packed); err != nil || len(packed) > 512 || table.Answer(packed, judge) != nil {
			t.Errorf("the answer %q is malformed, long or itself answered: %v", packed, err)
		}
		if len(table.names) > 0 && table.names[0] != "a.test" {
			t.Errorf("%q got an address", table.names)
		}
	})
}
