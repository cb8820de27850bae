"""A design in the formats of other tools, so that nobody has to take this checker's word."""
