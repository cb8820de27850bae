"""The runtime's calls for code without an event loop."""
