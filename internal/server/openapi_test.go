package server

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// A description is openapi.json, ready to judge replies.
type description struct {
	document   map[string]any
	operations []string // as ServeMux patterns
	mux        *http.ServeMux

	mu       sync.Mutex
	compiler *jsonschema.Compiler
}

var described = sync.OnceValue(func() *description {
	d := &description{mux: http.NewServeMux(), compiler: jsonschema.NewCompiler()}
	d.document = must(jsonschema.UnmarshalJSON(bytes.NewReader(must(files.ReadFile("openapi.json"))))).(map[string]any)
	must(0, d.compiler.AddResource("openapi.json", d.document))
	for path, methods := range d.document["paths"].(map[string]any) {
		for method := range methods.(map[string]any) {
			if pattern := strings.ToUpper(method) + " " + path; method != "parameters" {
				d.operations = append(d.operations, pattern)
				d.mux.Handle(pattern, http.NotFoundHandler())
			}
		}
	}
	return d
})

// find follows keys, and the references on the way. It returns the JSON pointer of what it finds.
func (d *description) find(keys ...string) (node map[string]any, pointer string) {
	node, pointer = d.document, "#"
	for _, key := range keys {
		node, _ = node[key].(map[string]any)
		pointer += "/" + strings.ReplaceAll(key, "/", "~1")
		if ref, ok := node["$ref"].(string); ok {
			node, pointer = d.find(strings.Split(ref, "/")[1:]...)
		}
	}
	return node, pointer
}

// conforms returns an error unless the description allows the reply, and knows
// every parameter of a request that succeeded.
func conforms(r *http.Request, got reply) error {
	d := described()
	_, pattern := d.mux.Handler(r)
	if pattern == "" && got.status >= 400 {
		return d.validate("#/components/schemas/Error", got.text)
	}
	method, path, _ := strings.Cut(pattern, " ")
	keys := []string{"paths", path, strings.ToLower(method)}
	operation, _ := d.find(keys...)
	for name := range r.URL.Query() {
		if got.status < 400 && !strings.Contains(underscored(fmt.Sprint(operation["parameters"])), "/parameters/"+underscored(name)+"]") {
			return fmt.Errorf("the parameter %q is not described", name)
		}
	}
	keys = append(keys, "responses", strconv.Itoa(got.status))
	if response, _ := d.find(keys...); response == nil {
		return fmt.Errorf("the status %d is not described", got.status)
	} else if response["content"] == nil && got.text == "" {
		return nil
	}
	mediaType, _, err := mime.ParseMediaType(got.header.Get("Content-Type"))
	schema, pointer := d.find(append(keys, "content", mediaType, "schema")...)
	switch {
	case schema == nil:
		return cmp.Or(err, fmt.Errorf("the type %s is not described", mediaType))
	case mediaType == "application/json":
		return d.validate(pointer, got.text)
	case mediaType == "application/x-ndjson":
		for line := range strings.Lines(got.text) {
			err = errors.Join(err, d.validate(pointer, line))
		}
	}
	return err
}

func (d *description) validate(pointer, text string) error {
	d.mu.Lock()
	schema := must(d.compiler.Compile("openapi.json" + pointer))
	d.mu.Unlock()
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	return cmp.Or(err, schema.Validate(value))
}

func TestEveryRouteIsDescribed(t *testing.T) {
	s := &server{models: newRegistry[*model](modelKind, 1, nil)}
	s.metrics = newMetrics(s)
	routes := []string{"GET /healthz", "GET /openapi.json"} // the other public ones are the page's
	for _, r := range s.routes() {
		routes = append(routes, r.pattern)
	}
	if got, want := slices.Sorted(slices.Values(described().operations)), slices.Sorted(slices.Values(routes)); !slices.Equal(got, want) {
		t.Errorf("described %q\nserved %q", got, want)
	}
	start(t).want(200, "GET /openapi.json", "").has(`"openapi": "3.1.0"`)
}

func TestTheDescriptionRefusesOtherReplies(t *testing.T) {
	request, header := must(http.NewRequest("POST", "/v1/models/m/learn", nil)), http.Header{"Content-Type": jsonType}
	for _, wrong := range []reply{
		{status: 200, header: header, text: `{"learned": 1}`},
		{status: 200, header: header, text: `{"learned": 1, "skipped": 0, "more": 0}`},
		{status: 200, header: http.Header{"Content-Type": csvType}, text: `1,0`},
		{status: 418, header: header, text: `{"error": ""}`},
	} {
		if conforms(request, wrong) == nil {
			t.Errorf("%d %s conforms", wrong.status, wrong.text)
		}
	}
}
