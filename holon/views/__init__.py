"""What can be seen of a home, as typed records. Nothing here writes."""
