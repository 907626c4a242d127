"""Ways to reach the operator through an outside service, in a package for each. The files here serve them all."""
