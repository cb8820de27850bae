"""The `turnproof` command."""
