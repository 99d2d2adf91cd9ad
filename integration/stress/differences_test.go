//go:build linux && stress

package stress

// A difference explains tests of Go's that pass only outside the sandbox.
type difference struct {
	why string
	// only names the back end, if the others don't differ.
	only  string
	tests string
}

func differences() []difference {
	return []difference{
		{"Multipath TCP is refused, since Landlock's rules don't cover it", "", "net.TestMultiPathTCP"},
		{"a UDP socket must be connected for sendmsg, whose address the filter can't see", "no-namespaces", `net.TestAllocs
			net.TestIPv4WriteMsgUDPAddrPortTargetAddrIPVersion net.TestIPv6WriteMsgUDPAddrPortTargetAddrIPVersion
			net.TestReadWriteMsgUDPAddrPortEmptyCmsg net.TestUDPConnSpecificMethods net.TestWriteToUDP`},
		{"a command can't make a user namespace", "", `syscall.TestAmbientCapsUserns syscall.TestEmptyCredGroupsDisableSetgroups
			syscall.TestPidFDWithUserNS syscall.TestUnshareUidGidMapping`},
		{"clone3 looks absent, since the filter can't see its flags", "", "syscall.TestPidFDClone3"},
		{"a Unix datagram socket becomes a sequenced-packet one, which must connect", "bwrap", `net.TestConnAndPacketConn
			net.TestDialContext net.TestDialerControl net.TestFilePacketConn net.TestPacketConn net.TestReadUnixgramWithUnnamedSocket
			net.TestUnixConnSpecificMethods net.TestUnixgramAutobind net.TestUnixgramConnLocalAndRemoteNames
			net.TestUnixgramLinuxAbstractLongName net.TestUnixgramServer net.TestUnixgramWrite net.TestUnixgramZeroByteBuffer
			net.TestUnixgramZeroBytePayload syscall.TestSCMCredentials`},
		{"the supervisor opens every file, and can't judge a path longer than 4,096 bytes", "bwrap", "os.TestGetwdDeep os.TestGetwdDeepWithPWDSet"},
	}
}
