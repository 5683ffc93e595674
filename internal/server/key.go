package server

import (
	"net/http"
	"strings"
)

const maxKeyBytes = 255

var (
	keyEscaper   = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	keyUnescaper = strings.NewReplacer(`\\`, `\`, `\"`, `"`)
)

// quoteKey spells a key as a string of RFC 8941, as the draft standard has it.
func quoteKey(key string) string { return `"` + keyEscaper.Replace(key) + `"` }

// readKey returns the Idempotency-Key, or "" if there is none. Quotes are no part
// of it, unless they guard a quote at its start: such a key has no bare spelling.
func readKey(header http.Header) (string, error) {
	values := header["Idempotency-Key"]
	if values == nil {
		return "", nil
	}
	key := values[0]
	if len(key) >= 2 && key[0] == '"' {
		if bare := keyUnescaper.Replace(key[1 : len(key)-1]); quoteKey(bare) == key && !strings.HasPrefix(bare, `"`) {
			key = bare
		}
	}
	if len(values) > 1 || key == "" || len(key) > maxKeyBytes {
		return "", badField("Idempotency-Key", "there must be one Idempotency-Key, of 1 to %d bytes", maxKeyBytes)
	}
	return key, nil
}
