"""Any `transitions` machine as a model, and the checks of its structure."""
