"""Drivers decide when to wake an agent, and nothing else."""
