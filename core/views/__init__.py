"""Immutable view models, ready to draw. Panes and reports display them without further computation."""
