"""Sources, data and files, which have one form in a stream and in a message."""

import re
from base64 import b64decode, b64encode
from typing import Any
from urllib.parse import unquote_to_bytes

from starlette.exceptions import HTTPException

from .. import Attachment, Part

Json = dict[str, Any]

# The client throws on a field that is null or no text, so nothing else is passed on.
SOURCE_FIELDS = {
    "source-url": ("sourceId", "url", "title"),
    "source-document": ("sourceId", "mediaType", "title", "filename"),
}
# Decoded whole, a URL of escapes takes eighty times its size. No piece ends inside an escape.
URL_PIECE = re.compile(".{1,65536}[^%]{0,2}", re.DOTALL)
MEDIA_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+(;[ \w.+=;-]*)?", re.ASCII)


def part_id(step: int, position: int) -> str:
    """A client keeps it, so it must not depend on which stream brought the part."""
    return f"{step}-{position}"


def source_or_data(part: Part, own_id: str) -> Json:
    if part.type not in SOURCE_FIELDS:
        return {"type": part.type, "data": part.data}
    names = [name for name in SOURCE_FIELDS[part.type] if isinstance(part.data.get(name), str)]
    return {"type": part.type, "sourceId": own_id} | {name: part.data[name] for name in names}


def file_part(file: Attachment) -> Json:
    url = f"data:{file.media_type};base64,{b64encode(file.data).decode()}"
    part = {"type": "file", "mediaType": file.media_type, "url": url}
    return part | {"filename": file.name} if file.name else part


def attachment(part: Json) -> Attachment:
    """Fetching a URL would let any caller make requests from inside the server's network."""
    url, name = part.get("url"), part.get("filename")
    if not isinstance(url, str) or url[:5].lower() != "data:":
        raise HTTPException(400, "A file's `url` must be a data: URL. No other is fetched.")
    head, comma, content = url[5:].partition(",")
    try:
        data = b"".join(unquote_to_bytes(piece[0]) for piece in URL_PIECE.finditer(content))
        if head.lower().endswith(";base64"):
            data = b64decode(data, validate=True)
    except ValueError:
        data = None
    if data is None or not comma:
        raise HTTPException(400, "A file's data: URL cannot be decoded.")
    # A browser leaves it empty for a kind of file that it does not know.
    media_type = part.get("mediaType") or head.partition(";")[0]
    if not isinstance(media_type, str) or not MEDIA_TYPE.fullmatch(media_type):
        raise HTTPException(400, "A file needs a `mediaType`, such as image/png.")
    if not isinstance(name, str | None):
        raise HTTPException(400, "A file's `filename` must be a string.")
    return Attachment(data, media_type, name or None)
