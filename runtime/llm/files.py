"""An attachment as content that a model can read."""

from typing import Any, get_args

from pydantic_ai import messages as ai
from pydantic_ai.profiles import ModelProfile

from ..prompts.sendable import TEXT, media_type_of, text_of
from ..values import Attachment

SWITCHES = {
    "image": "supports_image_input",
    "audio": "supports_audio_file_input",
    "video": "supports_video_input",
    "document": "supports_document_input",
}


def content_of(file: Attachment, profile: ModelProfile) -> str | ai.BinaryContent | None:
    """Returns None if pydantic-ai knows that the model cannot read it."""
    if TEXT.fullmatch(media_type := media_type_of(file)):
        return text_of(file)
    kind = media_type.partition("/")[0]
    kind = kind if kind in SWITCHES else "document"
    facts: dict[str, Any] = dict(profile)
    types = facts.get(f"supported_{kind}_media_types")
    if types is None and kind == "document":
        types = get_args(ai.DocumentMediaType)
    if facts.get(SWITCHES[kind], True) and (types is None or media_type in types):
        return ai.BinaryContent(file.data, media_type=media_type, identifier=file.name)
    return None
