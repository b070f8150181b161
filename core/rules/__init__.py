"""One file a rule. `registry` lists them; `rule`, `case` and `moves` are what they share."""
