"""Models a transcript as compact data: an index of rows, the tree they form, and the tip's moves between branches."""
