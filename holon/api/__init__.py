"""The HTTP front: callbacks and the control API, over the same operations as the command."""
