"""This package has one module per screen. Each queries the core and draws the result."""
