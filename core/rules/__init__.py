"""The health rules, one per module. `registry` lists and runs them, and nothing else imports a rule's module."""
