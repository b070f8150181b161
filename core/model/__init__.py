"""A transcript as compact plain data: its rows, the tree that they form, and the steps that the tip took."""
