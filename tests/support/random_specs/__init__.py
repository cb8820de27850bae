"""Random Specs for each feature, and an oracle that knows nothing of the checker."""
