"""What can be asked of an agent. Every front calls these, and says who is asking."""
