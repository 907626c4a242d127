"""The rules of an agent's work. Each function reads a view or records entries in a change."""
