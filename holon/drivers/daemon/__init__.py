"""Waking agents from a resident supervisor."""
