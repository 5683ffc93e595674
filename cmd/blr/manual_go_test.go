//go:build unix

package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// snippetImports are the packages that the manual's Go may use.
var snippetImports = []string{
	"bytes", "context", "errors", "fmt", "log", "math", "math/rand/v2", "os", "strings", "time",
	"github.com/blr-go/blr", "github.com/blr-go/blr/bandit", "github.com/blr-go/blr/formula", "github.com/blr-go/blr/table",
}

const outputMark = "// Output:\n"

var lineStart = regexp.MustCompile(`(?m)^(// ?)?(.*\n)`)

// TestManualGo runs a page's Go blocks as the body of one function, among the
// sample tables. No err that they set may be an error, and comments after a line
// "// Output:" must be what their block prints.
func TestManualGo(t *testing.T) {
	program := buildSnippets(t)
	eachPage(t, func(t *testing.T, page, text string) {
		cmd := exec.CommandContext(t.Context(), program, page)
		cmd.Dir = amongSamples(t)
		all, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, all)
		}
		outputs := strings.Split(string(all), "\x00")
		rewrite(t, page, text, "go", func(block string) string {
			got := outputs[0]
			outputs = outputs[1:]
			code, shown, found := strings.Cut(block, outputMark)
			if !found {
				return block
			}
			shown = checkShown(t, code, lineStart.ReplaceAllString(shown, "$2"), got)
			return code + outputMark + strings.ReplaceAll(lineStart.ReplaceAllString(shown, "// $2"), " \n", "\n")
		})
	})
}

// buildSnippets returns a program that runs the page named by its argument, and
// prints a NUL after each block.
func buildSnippets(t *testing.T) string {
	var body, imports strings.Builder
	for _, page := range pages() {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		blocks := fenced("go").FindAllSubmatchIndex(text, -1)
		fmt.Fprintf(&body, "case %q:\n", page)
		for _, at := range blocks {
			line := 1 + strings.Count(string(text[:at[2]]), "\n")
			code := fmt.Sprintf("\n//line %s:%d\n%s", filepath.Base(page), line, text[at[2]:at[3]])
			fmt.Fprintf(&body, "{%s\nfmt.Print(\"\\x00\")\n", withChecks(t, code)) // a block sees the names of those before it
		}
		body.WriteString(strings.Repeat("}\n", len(blocks)))
	}
	source := "func check(err error) { if err != nil { panic(err) } }\nfunc main() { switch os.Args[1] {\n" + body.String() + "}}\n"
	for _, pkg := range snippetImports {
		if regexp.MustCompile(`(?m)^[^/\n]*\b` + path.Base(strings.TrimSuffix(pkg, "/v2")) + `\.[A-Z]`).MatchString(source) {
			fmt.Fprintf(&imports, "import %q\n", pkg)
		}
	}
	program := filepath.Join(t.TempDir(), "snippets")
	if err := os.WriteFile(program+".go", []byte("package main\n"+imports.String()+source), 0o666); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s", "-o", program, program+".go").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return program
}

// withChecks adds what a snippet leaves to its reader: after each assignment, a
// check of err and a use of the other variables.
func withChecks(t *testing.T, code string) string {
	const opening = "package main; func _() {"
	file, err := parser.ParseFile(token.NewFileSet(), "", opening+code+"}", 0)
	if err != nil {
		t.Fatal(err)
	}
	var checked strings.Builder
	done := 0
	for _, statement := range file.Decls[0].(*ast.FuncDecl).Body.List {
		assignment, ok := statement.(*ast.AssignStmt)
		if !ok {
			continue
		}
		end := int(assignment.End()-file.FileStart) - len(opening)
		checked.WriteString(code[done:end])
		done = end
		for _, left := range assignment.Lhs {
			if name, ok := left.(*ast.Ident); ok && name.Name == "err" {
				checked.WriteString("; check(err)")
			} else if ok && name.Name != "_" {
				checked.WriteString("; _ = " + name.Name)
			}
		}
	}
	return checked.String() + code[done:]
}
