"""What the `cost` part needs: a scripted Anthropic API that bills as the real one does, in simulated time."""
