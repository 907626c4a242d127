"""Long-lived agents in the Unix tradition. Every module is internal: the public interface is the command."""
