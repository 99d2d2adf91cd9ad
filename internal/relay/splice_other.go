//go:build !linux

package relay

import "net"

func splice(_, _ net.Conn, _ int64) (moved int64, handled bool, err error) {
	return 0, false, nil
}
