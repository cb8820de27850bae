"""Finds silently dropped messages in event logs.

Reading goes from bytes to `text` to `records`, and through `envelopes` to `events`, which `logs`
gathers into incidents. `incidents` and `clears` judge them, and `report` prints them; none of
those knows where they came from.
"""

from .incidents import Audit, Flag, Incident, IncidentVerdict
from .logs import LogError, LogReader, LogWarning
from .report import as_json, as_text, printable

__all__ = [
    "Audit",
    "Flag",
    "Incident",
    "IncidentVerdict",
    "LogError",
    "LogReader",
    "LogWarning",
    "as_json",
    "as_text",
    "printable",
]
