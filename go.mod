module github.com/blr-go/blr

go 1.26.0

require golang.org/x/sys v0.51.0 // indirect
