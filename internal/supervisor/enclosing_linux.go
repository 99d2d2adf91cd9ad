package supervisor

import (
	"encoding/json"
	"os"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/keeper"
	"github.com/jail-sandbox/jail/profiles"
)

// Enclosing returns the policy of the jail that this process is inside, if any.
// Unlike a variable, the answer can't come from anything but a supervisor.
func Enclosing() (summary profiles.Summary, ok bool) {
	fd, err := unix.PrctlRetInt(keeper.EnclosingPrctl, 0, 0, 0, 0)
	// A filter that fakes success can only make the call return 0.
	if err != nil || fd == 0 {
		return summary, false
	}
	file := os.NewFile(uintptr(fd), "policy")
	defer file.Close()
	err = json.NewDecoder(file).Decode(&summary)
	return summary, err == nil
}

func (s *Supervisor) describePolicy() reply {
	text, err := json.Marshal(s.spec.Policy.Summary())
	if err != nil {
		return outcome(err)
	}
	fd, err := unix.MemfdCreate("jail-policy", unix.MFD_CLOEXEC)
	if err != nil {
		return outcome(err)
	}
	if _, err = unix.Pwrite(fd, text, 0); err != nil {
		closeFD(fd)
	}
	return giveFile(fd, err, true)
}
