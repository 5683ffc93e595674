package main

import (
	"errors"
	"net"
	"net/http"
	"syscall"
)

// unpaced is a client that sends as fast as it can. Where the system's congestion
// control is BBR, a sender spaces its packets by a timer even on loopback, and the
// interrupts take much of a small machine.
var unpaced = &http.Client{Transport: &http.Transport{DialContext: (&net.Dialer{
	Control: func(_, _ string, conn syscall.RawConn) error {
		var refused error
		err := conn.Control(func(fd uintptr) {
			refused = syscall.SetsockoptString(int(fd), syscall.IPPROTO_TCP, syscall.TCP_CONGESTION, "reno")
		})
		return errors.Join(err, refused)
	},
}).DialContext}}
