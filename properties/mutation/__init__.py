"""Tests the properties, by editing a design one piece at a time."""
