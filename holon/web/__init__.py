"""The web page, for reviewing and deciding. `api` mounts it under /ui/."""
