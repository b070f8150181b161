"""One file a screen. Each asks the core a question and draws the answer."""
