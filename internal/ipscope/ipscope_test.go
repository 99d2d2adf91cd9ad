package ipscope

import (
	"math/rand/v2"
	"net/netip"
	"strings"
	"testing"
)

func TestOf(t *testing.T) {
	for want, addresses := range map[Scope]string{
		Public: `1.1.1.1 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 192.0.0.9 192.0.0.10 192.0.1.0 192.31.196.1
			198.17.255.255 198.20.0.0 223.255.255.255 2606:4700::1 2001:200::1 2001:1::1 2001:3::1 2001:20::1 64:ff9b::101:101 2002:101:101::`,
		Private: `0.0.0.1 10.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 172.16.0.0 172.31.255.255 192.0.0.8 192.0.2.1 192.88.99.2 192.168.0.1
			198.18.0.0 198.19.255.255 198.51.100.1 203.0.113.1 224.0.0.1 240.0.0.1 255.255.255.255
			fc00::1 fdff::1 fec0::1 ff02::1 100::1 100:0:0:1::1 2001:2::1 2001:10::1 2001:db8::1 3fff::1 5f00::1 64:ff9b:1::101:101`,
		Local:     `127.0.0.1 127.255.255.254 0.0.0.0 ::1 :: ::ffff:127.0.0.1`,
		LinkLocal: `169.254.0.1 169.254.169.254 fe80::1 fe80::1%eth0 febf::1 fd00:ec2::254 100.100.100.200 168.63.129.16`,
	} {
		for address := range strings.FieldsSeq(addresses) {
			if got := Of(netip.MustParseAddr(address)); got != want {
				t.Errorf("%s is %v, want %v", address, got, want)
			}
		}
	}
}

func TestWrappingAnAddressInIPv6NeverWidensIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	starts := [][2]byte{{10, 0}, {127, 0}, {169, 254}, {192, 168}, {100, 64}, {8, 8}}
	for range 2000 {
		start := starts[random.IntN(len(starts))]
		inner := [4]byte{start[0], start[1], byte(random.Uint32()), byte(random.Uint32())}
		for _, form := range []struct {
			prefix string
			at     int
			flip   byte
		}{
			{"::ffff:0:0", 12, 0}, {"::", 12, 0}, {"::ffff:0:0:0", 12, 0}, {"64:ff9b::", 12, 0}, {"64:ff9b:1::", 12, 0}, {"2002::", 2, 0},
			{"2001::fefe:fefe", 4, 0}, {"2001:0:101:101::", 12, 0xff}, {"2606:4700::5efe:0:0", 12, 0}, {"2606:4700::200:5efe:0:0", 12, 0},
		} {
			outer := netip.MustParseAddr(form.prefix).As16()
			for i, b := range inner {
				outer[form.at+i] = b ^ form.flip
			}
			if wrapped, plain := netip.AddrFrom16(outer), netip.AddrFrom4(inner); Of(wrapped) < Of(plain) {
				t.Fatalf("%v is %v, but %v is %v", plain, Of(plain), wrapped, Of(wrapped))
			}
		}
	}
}
