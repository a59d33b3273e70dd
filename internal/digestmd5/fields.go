package digestmd5

import (
	"errors"
	"strings"
)

// maxToken is the RFC's limit on a response, the longest of the tokens.
const maxToken = 4096

var errMalformed = errors.New("malformed DIGEST-MD5 token")

// parse reads a list of name=value and name="value". Only realm may be repeated.
func parse(token []byte) (map[string]string, error) {
	if len(token) > maxToken {
		return nil, errMalformed
	}
	const space = " \t\r\n"
	fields := map[string]string{}
	for rest := string(token); ; {
		if rest = strings.TrimLeft(rest, space+","); rest == "" {
			return fields, nil
		}
		name, after, ok := strings.Cut(rest, "=")
		name = strings.ToLower(strings.TrimRight(name, space))
		if _, repeated := fields[name]; !ok || repeated && name != "realm" {
			return nil, errMalformed
		}
		if after = strings.TrimLeft(after, space); !strings.HasPrefix(after, `"`) {
			after, rest, _ = strings.Cut(after, ",")
			fields[name] = strings.TrimRight(after, space)
		} else if fields[name], rest, ok = unquote(after); !ok {
			return nil, errMalformed
		}
	}
}

func unquote(s string) (value, rest string, closed bool) {
	var text strings.Builder
	for i := 1; i < len(s); i++ {
		if s[i] == '"' {
			return text.String(), s[i+1:], true
		}
		if s[i] == '\\' && i+1 < len(s) {
			i++
		}
		text.WriteByte(s[i])
	}
	return "", "", false
}

func quote(s string) string {
	return `"` + strings.ReplaceAll(strings.ReplaceAll(s, `\`, `\\`), `"`, `\"`) + `"`
}
