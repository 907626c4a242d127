"""The terminal UI, over the same operations as the command."""
