"""Reads a `postgresql://` URL. Nothing that is said about it shows its password."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

DEFAULT_SCHEMA = "turnproof"
# libpq alone would wait for many minutes on a host that has vanished. The URL may say otherwise.
DEFAULTS = {
    "fallback_application_name": "turnproof",
    "connect_timeout": 5,
    "tcp_user_timeout": 10_000,
    "keepalives_idle": 4,
    "keepalives_interval": 2,
    "keepalives_count": 3,
}


@dataclass(frozen=True)
class Address:
    name: str
    """For messages."""
    schema: str
    parameters: dict[str, Any] = field(repr=False)


def parse(url: str) -> Address:
    """All of the URL is libpq's, but for the option `schema`."""
    schema = DEFAULT_SCHEMA
    if option := re.search(r"(?<=[?&])schema=([^&@]*)(&|$)", url):
        schema, url = option[1], (url[: option.start()] + url[option.end() :]).rstrip("?&")
    if not re.fullmatch(r"[\w-]{1,63}", schema, re.ASCII):
        raise ValueError("the store's schema must be 1 to 63 letters, digits, _ or -")
    given = _parameters(url)
    server = ":".join(given[part] for part in ("host", "port") if part in given)
    name = f"postgresql://{server}/{given.get('dbname', '')}?schema={schema}"
    return Address(name, schema, DEFAULTS | given | {"client_encoding": "UTF8"})


def _parameters(url: str) -> dict[str, Any]:
    with suppress(psycopg.Error, UnicodeError):  # libpq's complaint would quote the URL
        given: dict[str, Any] = conninfo_to_dict(url)
        if not _password_has_spilled(url, given):
            return given
    raise ValueError(
        "the store's URL is malformed or has an unknown option. Write it as"
        " postgresql://user:password@host:port/database?schema=name, with any @, /, ?, % or space"
        " in the password percent-encoded"
    )


def _password_has_spilled(url: str, given: dict[str, Any]) -> bool:
    """With a bare @ or / in it, or no ? before it, libpq takes it for a name that errors show."""
    names = "".join(given.get(part, "") for part in ("host", "port", "dbname"))
    port = given.get("port", "")
    options_taken_for_user = re.match(r"\w+://[^/]*\?[^/]*@", url) is not None
    option_taken_for_name = "=" in names + given.get("user", "")
    misread = "@" in names or option_taken_for_name or options_taken_for_user
    return misread or not re.fullmatch(r"[\d,]*", port)
