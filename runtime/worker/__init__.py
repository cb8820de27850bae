"""Acts on committed effects, takes stored duties, and reports what happened as events."""
