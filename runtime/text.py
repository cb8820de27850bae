"""Text and JSON as they are stored. A Python string may hold half of a UTF-16 surrogate pair."""

import json

to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def decode(data: bytes) -> str:
    return str(data, "utf-8", "surrogatepass")


def well_formed(text: str) -> str:
    """Joins surrogate pairs and replaces lone halves, which strict UTF-8 cannot carry."""
    if text.isascii():
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
