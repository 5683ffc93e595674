package terms

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

type tokenKind uint8

const (
	tokenEnd tokenKind = iota
	tokenName
	tokenNumber
	tokenString
	tokenSymbol
)

type token struct {
	kind   tokenKind
	text   string // without its quotes
	offset int
}

const (
	namePattern = `[\pL_.][\pL\pM\pN_.]*`
	blanks      = " \t\r\n\u00a0"
)

var (
	plainName = regexp.MustCompile(`^` + namePattern + `$`)

	// The first rule that matches wins; its group is the token's text.
	tokenRules = []struct {
		kind    tokenKind
		pattern *regexp.Regexp
	}{
		{tokenNumber, regexp.MustCompile(`^((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)`)},
		{tokenSymbol, regexp.MustCompile(`^(\.)(?:[^\pL\pN_.]|$)`)},
		{tokenName, regexp.MustCompile(`^(` + namePattern + `)`)},
		{tokenName, regexp.MustCompile("^`([^`]+)`")},
		{tokenString, regexp.MustCompile(`^"([^"]*)"`)},
		{tokenString, regexp.MustCompile(`^'([^']*)'`)},
		{tokenSymbol, regexp.MustCompile(`^(\*\*|\|\||&&|[<>=!]=|%[\pL/*]*%|[-+*/:^~(),=|&!<>])`)},
	}
)

// lex splits a formula into tokens, the last of which is a tokenEnd.
func lex(text string) ([]token, error) {
	var tokens []token
	for rest := text; ; {
		rest = strings.TrimLeft(rest, blanks)
		offset := len(text) - len(rest)
		if rest == "" {
			return append(tokens, token{tokenEnd, "", offset}), nil
		}
		next, size := firstToken(rest)
		if size == 0 {
			r, _ := utf8.DecodeRuneInString(rest)
			if strings.ContainsRune("`\"'", r) {
				return nil, errorAt(offset, "this %c is never closed", r)
			}
			return nil, errorAt(offset, "%q means nothing in a formula; put a column name that has it in `backquotes`", r)
		}
		next.offset = offset
		tokens = append(tokens, next)
		rest = rest[size:]
	}
}

// firstToken returns the token that text starts with and its size in bytes,
// which is 0 if there is none.
func firstToken(text string) (token, int) {
	for _, rule := range tokenRules {
		if at := rule.pattern.FindStringSubmatchIndex(text); at != nil {
			t := token{kind: rule.kind, text: text[at[2]:at[3]]}
			if t.kind == tokenSymbol && t.text == "**" {
				t.text = "^"
			}
			return t, at[3] + at[2] // a closing quote is as long as the opening one
		}
	}
	return token{}, 0
}
