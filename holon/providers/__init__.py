"""Model APIs, over one neutral history."""
