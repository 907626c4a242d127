"""Waking agents under `systemd --user`."""
