"""The transcript format: a line to its entries, and back."""
