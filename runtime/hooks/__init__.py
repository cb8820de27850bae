"""Calls into the application: hooks, the event log and the telemetry interface."""
