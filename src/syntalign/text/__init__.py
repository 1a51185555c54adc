"""One language's text: lines, tables, language codes, tokens and parses."""
