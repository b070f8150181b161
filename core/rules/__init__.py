"""One file a rule. `registry` lists them; the files that it does not name are what they share."""
