"""Frozen pictures of a model, ready to draw. Panes and reports compute nothing beyond these."""
