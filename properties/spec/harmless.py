"""The edits of the default design that no property notices, and why none should."""

HARMLESS: dict[str, str] = {}
