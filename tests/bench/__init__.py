"""Measurements of speed and memory. Nothing here is a test: a busy machine must not fail the build."""
