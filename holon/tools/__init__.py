"""The tools that an agent calls."""
