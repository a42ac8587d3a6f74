package sqltext

import "strings"

// Native returns the statement as its engine must get it, whatever the client's way of writing strings.
// For Snowflake it also undoes what Postgres drivers put around values: E'…', ::bytea and COLLATE "C".
func (s Statement) Native() Statement {
	target := Postgres
	if s.Dialect.IsSnowflake() {
		target = Snowflake
	}
	var edits []Edit
	for i, token := range s.Tokens {
		switch after := s.Tokens.At(i + 1); {
		case target == Snowflake && token.Kind == String && s.Tokens.Match(i+1, "::", "BYTEA") && strings.HasPrefix(token.Value(), `\x`):
			edits = append(edits, s.Tokens[i:i+3].Replace("TO_BINARY("+QuoteString(token.Value()[2:], target)+", 'HEX')"))
		case target == Snowflake && token.Is("::") && after.Is("BYTEA"):
			edits = append(edits, Tokens{after}.Replace("BINARY"))
		case target == Snowflake && token.Is("COLLATE") && after.Text == `"C"`:
			edits = append(edits, s.Tokens[i:i+2].Replace(""))
		case token.Kind != String || token.Text[0] == '$':
		case token.Text[0] != '\'' || s.Dialect != target && strings.Contains(token.Text, `\`):
			quoted := QuoteString(token.Value(), target)
			if before := s.Tokens.At(i - 1); before.Kind == String && before.End() == token.Pos {
				quoted = " " + quoted
			}
			edits = append(edits, Tokens{token}.Replace(quoted))
		}
	}
	if len(edits) == 0 && s.Dialect == target {
		return s
	}
	text := Apply(s.Text, edits)
	tokens, err := Lex(text, target)
	if err != nil || len(tokens) == 0 { // nonsense such as a bare COLLATE "C", which the engine will name
		return s
	}
	return Statement{Text: text, Tokens: tokens, Dialect: target, Offset: s.Offset}
}
