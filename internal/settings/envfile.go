package settings

import (
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/snowducks/snowducks/internal/textfile"
)

// envLine matches a blank line, a comment or an assignment. A quoted value may span lines.
// The dotenv libraries expand $ in values, which would change a password without a word.
var envLine = regexp.MustCompile(`^[ \t]*(?:(?:export[ \t]+)?([A-Za-z_]\w*)[ \t]*=(?:[ \t]*'([^']*)'|[ \t]*"((?s:[^"\\]|\\.)*)"|[ \t]*([^\s'"](?:[^\n]*?\S)??)??))?(?:(?:^|[ \t]+)#.*|[ \t]*)(?:\n|$)`)

var envEscapes = strings.NewReplacer(`\"`, `"`, `\\`, `\`, `\$`, `$`, `\n`, "\n")

// loadEnvFile sets the file's variables, except those that are set already.
func loadEnvFile(path string) error {
	text, err := textfile.Read(path)
	if err != nil {
		return fmt.Errorf("--env-file: %w", err)
	}
	variables, err := parseEnv(text)
	if err != nil {
		return fmt.Errorf("%s, %w", path, err)
	}
	for name, value := range variables {
		if os.Getenv(name) == "" {
			if err := os.Setenv(name, value); err != nil {
				return fmt.Errorf("%s: %s: %w", path, name, err)
			}
		}
	}
	return nil
}

func parseEnv(text string) (map[string]string, error) {
	variables := map[string]string{}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	for line := 1; text != ""; {
		text = strings.TrimLeft(text, " \t")
		match := envLine.FindStringSubmatch(text)
		if match == nil { // the line itself may hold a secret, so it is not repeated
			return nil, fmt.Errorf("line %d: expected NAME=value, with any quote closed", line)
		}
		if match[1] != "" {
			variables[match[1]] = match[2] + envEscapes.Replace(match[3]) + match[4]
		}
		text, line = text[len(match[0]):], line+strings.Count(match[0], "\n")
	}
	return variables, nil
}
