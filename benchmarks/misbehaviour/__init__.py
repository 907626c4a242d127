"""What each program catches when its model misbehaves. docs/evaluation.md has the method and the table."""
