"""A turn's text, model steps and tool calls, as its frames record them."""
