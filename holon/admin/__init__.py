"""Setting up and looking after a home: agents, settings, templates, git and disk use."""
