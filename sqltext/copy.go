package sqltext

import (
	"strings"

	"github.com/snowducks/snowducks/internal/sqlerr"
)

// Copy is COPY ... TO STDOUT.
type Copy struct {
	Query                    Statement
	Format                   string // text, csv or binary
	Delimiter, Quote, Escape byte   // zero for the format's own
	Null                     string
	Header                   bool
	ForceQuote               []string // columns, or just "*"
}

func (s Statement) copyCommand() (any, error) {
	ts := s.Tokens
	direction := ts.Find("TO", "FROM")
	switch {
	case direction > 0 && ts.At(direction+1).Is("STDIN"):
		return nil, sqlerr.New(sqlerr.NotSupported, "COPY FROM STDIN is not supported").
			WithHint("Load a warehouse table with COPY INTO, or read the file in database local with read_csv().")
	case direction < 0 && ts.At(1).Is("("):
		return nil, sqlerr.New(sqlerr.Syntax, "COPY has no TO after its query").WithHint("Close every bracket, and do not end the query with a -- comment.")
	case direction < 2 || !ts.Match(direction, "TO", "STDOUT"):
		return nil, nil
	}
	c := &Copy{Format: "text"}
	table, next := ts.Name(1)
	switch {
	case ts[1].Is("(") && ts.Skip(1) == direction && direction > 3:
		c.Query = s.Sub(ts.Inside(1))
	case len(table) > 0 && (next == direction || ts[next].Is("(") && ts.Skip(next) == direction):
		columns := "*"
		if next < direction {
			columns = ts.Inside(next).Source(s.Text)
		}
		text := "SELECT " + columns + " FROM " + ts[1:next].Source(s.Text)
		tokens, err := Lex(text, s.Dialect)
		if err != nil {
			return nil, err
		}
		c.Query = Statement{Text: text, Tokens: tokens, Dialect: s.Dialect}
	default:
		return nil, sqlerr.New(sqlerr.Syntax, "COPY needs a table, or a query in brackets, before TO STDOUT")
	}
	return c, c.readOptions(ts[direction+2:])
}

// readOptions takes both spellings: (FORMAT csv, HEADER), and the older CSV HEADER.
func (c *Copy) readOptions(ts Tokens) error {
	if ts.At(0).Is("WITH") {
		ts = ts[1:]
	}
	if ts.At(0).Is("(") && ts.Skip(0) == len(ts) {
		ts = ts.Inside(0)
	}
	var null *string
	for len(ts) > 0 {
		option := ts[0].Upper()
		if ts[0].Is(",") {
			option = ","
		}
		if ts = ts[1:]; option == "FORCE" && ts.At(0).Is("QUOTE") {
			option, ts = "FORCE_QUOTE", ts[1:]
		}
		if ts.At(0).Is("AS") {
			ts = ts[1:]
		}
		value, used := ts.At(0).Value(), min(len(ts), 1)
		character := map[string]*byte{"DELIMITER": &c.Delimiter, "QUOTE": &c.Quote, "ESCAPE": &c.Escape}[option]
		switch word := strings.ToLower(value); {
		case option == ",":
			used = 0
		case option == "CSV", option == "BINARY":
			c.Format, used = strings.ToLower(option), 0
		case option == "FORMAT" && (word == "text" || word == "csv" || word == "binary"):
			c.Format = word
		case option == "HEADER":
			if c.Header = word != "false" && word != "off" && word != "0"; c.Header && word != "true" && word != "on" && word != "1" {
				used = 0
			}
		case option == "NULL" && ts.At(0).Kind == String:
			null = &value
		case option == "ENCODING" && strings.ReplaceAll(word, "-", "") == "utf8":
		case character != nil && len(value) == 1:
			*character = value[0]
		case option == "FORCE_QUOTE" && len(ts) > 0:
			names := ts.Inside(0)
			if used = ts.Skip(0); !ts[0].Is("(") {
				for ts.At(used).Is(",") && ts.At(used+1).IsName() && !ts[0].Is("*") {
					used += 2
				}
				names = ts[:used]
			}
			for _, name := range names.Split(",") {
				c.ForceQuote = append(c.ForceQuote, name.At(0).Value())
			}
		default:
			return sqlerr.New(sqlerr.Syntax, "COPY option %s %s is not recognized", option, value).
				WithHint("The options are FORMAT text|csv|binary, HEADER, NULL, FORCE_QUOTE, ENCODING 'UTF8', and DELIMITER, QUOTE and ESCAPE with one byte each.")
		}
		ts = ts[used:]
	}
	if null != nil {
		c.Null = *null
	} else if c.Format == "text" {
		c.Null = `\N`
	}
	return nil
}

// IgnoresEscapes reports whether sql is DuckDB's scan of an attached table. DuckDB writes the strings
// in its filters the standard way whatever the server reports, so read with escapes, a value that
// ends in a backslash would run on into the SQL. Its mark is the quoted format, which nobody types.
func IgnoresEscapes(sql string) bool {
	if !strings.HasSuffix(strings.TrimRight(sql, "; \n"), `(FORMAT "binary")`) {
		return false
	}
	ts, err := Lex(sql, SnowflakeStandard)
	scan := ts.Inside(1)
	return err == nil && ts.Match(0, "COPY", "(", "SELECT") && scan.At(scan.Find("FROM")+1).Kind == QuotedName
}
