"""Ways to reach the operator through an outside service, one file for each. Holon has none yet."""
