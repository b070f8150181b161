"""Each difference between operating systems and their shells, in one place. It knows nothing of transcripts."""
