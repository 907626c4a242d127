"""The `holon` command: parsing and printing, with no rules of its own."""
