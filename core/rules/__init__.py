"""One file a rule. `registry` lists and runs them, and nothing else imports a rule's file."""
