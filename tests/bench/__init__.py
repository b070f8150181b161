"""This package measures speed and memory. It contains no tests, because a busy machine must not fail the build."""
