//go:build !linux

package main

import "net/http"

// unpaced is nil, since only Linux lets a client choose its congestion control.
var unpaced *http.Client
