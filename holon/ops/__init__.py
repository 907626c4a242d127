"""What can be done to a home. The tools and every front end share these operations."""
