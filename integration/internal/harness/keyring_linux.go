package harness

import "strings"

// StartKeyring gives the fixture a session bus of its own, with GNOME Keyring on it.
func (f *Fixture) StartKeyring() {
	config := f.Write(f.InOutside("bus.conf"), `<busconfig><listen>unix:path=`+f.InOutside("bus")+`</listen>
		<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`)
	address := f.Control("dbus-daemon", "--nofork", "--print-address", "--config-file", config).Start().Await("\n")
	f.Setenv("DBUS_SESSION_BUS_ADDRESS", strings.TrimSpace(address))
	f.Control("gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets", "--control-directory", f.Mkdir(f.InOutside("control"))).
		WithInput("password").Start()
	Eventually(f.t, "the keyring", func() bool {
		return f.Control("secret-tool", "store", "--label", "probe", "probe", "probe").WithInput("x").Run().Exit == 0
	})
}
