module github.com/blr-go/blr

go 1.26
