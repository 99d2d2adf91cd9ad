package machine

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
)

// MayListen reports whether a TCP server may be on a port, without connecting
// to it. Where the system does not say, the answer is yes.
func MayListen(port uint16) bool {
	if found, err := listedIn("/proc/net/tcp", port); found || err != nil {
		return true
	}
	found, err := listedIn("/proc/net/tcp6", port)
	return found || err != nil && !errors.Is(err, fs.ErrNotExist)
}

func listedIn(table string, port uint16) (bool, error) {
	const stateListen = "0A"
	file, err := os.Open(table)
	if err != nil {
		return false, err
	}
	defer file.Close()
	suffix := fmt.Sprintf(":%04X", port)
	lines := bufio.NewScanner(file)
	lines.Scan() // the heading
	for lines.Scan() {
		// Listeners come first, and the rest can be long.
		fields := strings.Fields(lines.Text())
		if len(fields) < 4 || fields[3] != stateListen {
			break
		}
		if strings.HasSuffix(fields[1], suffix) {
			return true, nil
		}
	}
	return false, lines.Err()
}
