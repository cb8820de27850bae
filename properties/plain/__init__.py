"""Any `transitions` machine. Nothing in here knows of turns."""
