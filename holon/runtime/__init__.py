"""The wake, the turn and the two engines."""
