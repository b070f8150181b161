"""What a client loads when it resumes a session. All of it was measured from outside: see docs/resume.md."""
