"""A small MCP client, which adds the tools of the servers in agent.toml to the built-in loop."""
