module github.com/blr-go/blr

go 1.26.0

require (
	github.com/google/renameio/v2 v2.0.2 // indirect
	github.com/klauspost/compress v1.21.0 // indirect
	golang.org/x/sys v0.51.0 // indirect
	golang.org/x/text v0.45.0 // indirect
)
