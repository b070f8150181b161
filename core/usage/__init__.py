"""Tokens and cost across sessions, what caused them, and the account's usage limits."""
