"""Shells, and opening and naming files, as they differ between operating systems."""
