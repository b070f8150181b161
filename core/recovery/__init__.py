"""Recovers lost work: repairs and heals sessions, restores files, and searches transcripts."""
