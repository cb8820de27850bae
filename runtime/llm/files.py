"""An attachment as content that a model can read."""

import re
from typing import Any, get_args

from pydantic_ai import messages as ai
from pydantic_ai.profiles import ModelProfile

from ..values import Attachment

TEXT = re.compile(r"text/.*|.*[/+](json|xml)|application/(x-)?(yaml|toml)")
ALIASES = {"image/jpg": "image/jpeg", "audio/mp3": "audio/mpeg", "audio/x-wav": "audio/wav"}
SWITCHES = {
    "image": "supports_image_input",
    "audio": "supports_audio_file_input",
    "video": "supports_video_input",
    "document": "supports_document_input",
}


def content_of(file: Attachment, profile: ModelProfile) -> str | ai.BinaryContent | None:
    """None if pydantic-ai knows that the model cannot read it."""
    media_type = file.media_type.partition(";")[0].strip().lower()
    media_type = ALIASES.get(media_type, media_type)
    if TEXT.fullmatch(media_type):  # as a file, each provider takes only a few of these
        try:
            return f"(The file {_label(file)} begins.)\n{file.data.decode()}\n(The file ends.)"
        except UnicodeDecodeError:
            return None
    kind = media_type.partition("/")[0]
    kind = kind if kind in SWITCHES else "document"
    facts: dict[str, Any] = dict(profile)
    types = facts.get(f"supported_{kind}_media_types")
    if types is None and kind == "document":
        types = get_args(ai.DocumentMediaType)
    if facts.get(SWITCHES[kind], True) and (types is None or media_type in types):
        return ai.BinaryContent(file.data, media_type=media_type, identifier=file.name)
    return None


def note_for(file: Attachment) -> str:
    return f"(The file {_label(file)} is left out, since it cannot be shown to you.)"


def _label(file: Attachment) -> str:
    return f"{file.name} of type {file.media_type}" if file.name else f"of type {file.media_type}"
