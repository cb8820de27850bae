"""Pieces of a history in a form that providers accept, whichever library sends them.

One message that a provider refuses would fail every later turn of its conversation.
"""

import re
from contextlib import suppress
from hashlib import sha256

from ..text import well_formed
from ..values import Attachment

NO_REPLY = "(The reply ended here.)"
CARRY_ON = (
    "Your reply was cut off, and I have all of it so far. Write only the rest, starting exactly"
    " where it stops, even inside a word. Repeat nothing, and do not mention the cut."
)
NAME_CHARACTERS = 64
OWN_ID = re.compile(r"[!-~]{1,40}")
TEXT = re.compile(r"text/.*|.*[/+](json|xml)|application/(x-)?(yaml|toml)")
ALIASES = {"image/jpg": "image/jpeg", "audio/mp3": "audio/mpeg", "audio/x-wav": "audio/wav"}


def sendable_name(name: str) -> str:
    """A model can make up a name that its own provider refuses to be sent."""
    return re.sub(r"[^\w-]", "_", name[:NAME_CHARACTERS], flags=re.ASCII) or "_"


def unused_id(call_id: str, turn_id: str | None, used: set[str], pattern: re.Pattern[str]) -> str:
    """A new id depends on no later call, so that prompt caches and signatures stay valid."""
    fits = bool(pattern.fullmatch(call_id := well_formed(call_id)))
    while not fits or call_id in used:
        call_id, fits = sha256(f"{turn_id} {call_id}".encode()).hexdigest()[:9], True
    used.add(call_id)
    return call_id


def media_type_of(file: Attachment) -> str:
    media_type = file.media_type.partition(";")[0].strip().lower()
    return ALIASES.get(media_type, media_type)


def text_of(file: Attachment) -> str | None:
    """Returns a text file as text, since each provider takes only a few kinds as files."""
    if TEXT.fullmatch(media_type_of(file)):
        with suppress(UnicodeDecodeError):
            return f"(The file {_label(file)} begins.)\n{file.data.decode()}\n(The file ends.)"
    return None


def note_for(file: Attachment) -> str:
    return f"(The file {_label(file)} is left out, since it cannot be shown to you.)"


def _label(file: Attachment) -> str:
    return f"{file.name} of type {file.media_type}" if file.name else f"of type {file.media_type}"
