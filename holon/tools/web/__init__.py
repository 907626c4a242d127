"""WebFetch and WebSearch. Every wake imports `tools`; the rest loads on use, most of it in a worker process."""
