"""Operating-system-specific code for shells, child processes, desktop notifications and files."""
