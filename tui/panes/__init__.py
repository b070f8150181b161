"""The parts of screens. They draw what they are given, and send messages."""
