"""Random `transitions` machines and Specs. Only `trials` imports anything of Turnproof."""
