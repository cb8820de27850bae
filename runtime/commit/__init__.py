"""The only place where a turn changes: commands and steps, grouped into transactions."""
