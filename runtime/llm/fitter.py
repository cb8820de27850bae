"""Gives each model that may get a request its own history, also inside a `FallbackModel`."""

import asyncio
import re
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic_ai import messages as ai
from pydantic_ai.exceptions import ModelConnectionError, ModelFeatureUnsupportedError
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.wrapper import WrapperModel

from ..prompts.sendable import NO_REPLY, OWN_ID, note_for, unused_id
from ..values import Attachment, Request
from .files import content_of
from .messages import ShowFile, history, with_ids
from .parts import author_of, unsigned
from .quirks import TolerantModel, innermost
from .roles import without_notes

LONG_HISTORY = 100  # messages
TRIES_OF_A_MODEL = 2  # before a recovery begins with the next model of a fallback
PORTABLE_ID = re.compile(r"[a-zA-Z0-9_-]{1,40}")  # Anthropic's characters and OpenAI's length
# pydantic-ai fits ids to these models only where it knows the server.
MISTRAL = re.compile(r"(mi[sx]|minis|magis|codes|devs|pix)tral", re.IGNORECASE)
MISTRAL_ID = re.compile(r"[a-zA-Z0-9]{9}")
ANTHROPIC = re.compile("anthropic|claude", re.IGNORECASE)


class MessageFitter:
    """Makes the messages of one attempt."""

    last_model: TolerantModel
    """The last that was asked, which is the one that answers."""
    instrument: bool | None = None

    def __init__(
        self, request: Request, parameters: ModelRequestParameters, *, prefill: bool
    ) -> None:
        self.parameters = parameters
        self._request, self._prefill = request, prefill
        self._is_long = len(request.messages) > LONG_HISTORY
        self._shows_old_files, self._sent_old_files = True, False

    async def for_model(self, model: Model) -> tuple[Model, list[ai.ModelMessage]]:
        if isinstance(fallback := innermost(model), FallbackModel):
            model = self._fitted(model, await models_to_pass(fallback, self._request))
            build = partial(self._history, lambda file, _: note_for(file))  # only for its traces
        else:
            model = TolerantModel(model)
            build = partial(self.messages, model, self.parameters)
        # Each message becomes several objects, in Python that a thread can pause.
        return model, await asyncio.to_thread(build) if self._is_long else build()

    def messages(
        self, model: TolerantModel, parameters: ModelRequestParameters | None
    ) -> list[ai.ModelMessage]:
        self.last_model, label = model, label_of(model)
        messages = [
            _for_model(each, label) if isinstance(each, ai.ModelResponse) else each
            for each in self._history(partial(self._show, model))
        ]
        messages = list(with_ids(messages, partial(_id_for_model, label)))
        return self._tidied(model.wrapped.prepare_messages(messages, parameters))

    def make_plainer(self) -> bool:
        """Simplifies the request after an unexplained refusal. Returns whether it has changed."""
        changes, self._sent_old_files, self._shows_old_files = self._sent_old_files, False, False
        return changes

    def _history(self, show: ShowFile) -> list[ai.ModelMessage]:
        return history(self._request, show, prefill=self._prefill)

    def _tidied(self, prepared: list[ai.ModelMessage]) -> list[ai.ModelMessage]:
        return list(without_notes(prepared))

    def _show(self, model: Model, file: Attachment, is_current: bool) -> str | ai.BinaryContent:
        content = content_of(file, model.profile)
        if content is None and is_current:  # in pydantic-ai's terms, so that a fallback is tried
            problem = f"{model.model_name} cannot read this file of type {file.media_type}"
            raise ModelFeatureUnsupportedError(model.model_name, "document_input", problem)
        if isinstance(content, ai.BinaryContent) and not is_current:
            self._sent_old_files |= self._shows_old_files
            return content if self._shows_old_files else note_for(file)
        return note_for(file) if content is None else content

    def _fitted(self, model: Model, passed: int) -> Model:
        if isinstance(model, FallbackModel):
            rounds, first = divmod(passed, len(model.models))
            models = [*model.models[first:], *model.models[:first]]
            return _copy(model, models=[self._fitted(each, rounds) for each in models])
        if isinstance(model, WrapperModel) and isinstance(innermost(model), FallbackModel):
            return _copy(model, wrapped=self._fitted(model.wrapped, passed))
        return _Fitted(model, self)


class _Fitted(TolerantModel):
    """A `FallbackModel` has each model prepare the messages just before it asks that one."""

    def __init__(self, wrapped: Model, fitter: MessageFitter) -> None:
        super().__init__(wrapped)
        self._fitter = fitter

    def prepare_messages(
        self,
        messages: list[ai.ModelMessage],
        model_request_parameters: ModelRequestParameters | None = None,
    ) -> list[ai.ModelMessage]:
        return self._fitter.messages(self, model_request_parameters)


async def models_to_pass(fallback: Any, request: Request) -> int:
    """Counts the models that a recovery passes over. pydantic-ai moves on only before a stream has
    begun, so a model that keeps breaking off or stalling would otherwise take the whole budget."""
    passed = 0 if request.kind == "first" else request.recoveries // TRIES_OF_A_MODEL
    broken = ModelConnectionError("", "the stream broke off")
    return passed if passed and await fallback._predicates.matches(broken) else 0


def label_of(model: Model) -> str:
    """One model's two APIs do not read each other's reasoning, so the class is part of it."""
    return f"{type(innermost(model)).__name__}:{model.model_name}"


def _for_model(response: ai.ModelResponse, model: str) -> ai.ModelResponse:
    """Drops another model's signatures, and what is blank unless it is signed."""
    response = response if author_of(response) in (model, None) else unsigned(response)
    parts = [part for part in response.parts if not _is_blank(part)]
    if all(isinstance(part, ai.ThinkingPart) for part in parts):  # it would drop out of the order
        parts.append(ai.TextPart(NO_REPLY))
    return replace(response, parts=parts)


def _is_blank(part: ai.ModelResponsePart) -> bool:
    if isinstance(part, ai.ThinkingPart):
        return not (part.content or part.provider_name)
    if not isinstance(part, ai.TextPart) or part.content.strip():
        return False
    return "thought_signature" not in (part.provider_details or ())


def _id_for_model(model: str, call_id: str, response: ai.ModelResponse) -> str:
    # An odd id goes back to the model that made it: Kimi reads a tool's name from it.
    is_own = author_of(response) == model and not ANTHROPIC.search(model)
    pattern = MISTRAL_ID if MISTRAL.search(model) else OWN_ID if is_own else PORTABLE_ID
    return unused_id(call_id, None, set(), pattern)


def _copy(model: Model, **changes: Any) -> Model:
    """The user's model is not ours to change, and `copy` trips over a wrapper's `__getattr__`."""
    copied = object.__new__(type(model))
    vars(copied).update(vars(model), **changes)
    return copied
