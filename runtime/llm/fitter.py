"""Gives each model that may get a request its own history, also inside a `FallbackModel`."""

import asyncio
from functools import partial
from typing import Any

from pydantic_ai import messages as ai
from pydantic_ai.exceptions import ModelFeatureUnsupportedError
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.wrapper import WrapperModel

from ..prompts.sendable import note_for
from ..values import Attachment, Request
from .files import content_of
from .messages import ShowFile, history
from .roles import without_notes

LONG_HISTORY = 100  # messages


class MessageFitter:
    """Of one attempt."""

    instrument: bool | None = None

    def __init__(
        self, request: Request, parameters: ModelRequestParameters, *, prefill: bool
    ) -> None:
        self.parameters = parameters
        self.last_model = ""
        """The last that was asked, which is the one that answers."""
        self._request, self._prefill = request, prefill
        self._is_long = len(request.messages) > LONG_HISTORY
        self._shows_old_files, self._sent_old_files = True, False

    async def for_model(self, model: Model) -> tuple[Model, list[ai.ModelMessage]]:
        if self._is_long:  # each message becomes several objects, in Python that a thread can pause
            return await asyncio.to_thread(self._for_model, model)
        return self._for_model(model)

    def _for_model(self, model: Model) -> tuple[Model, list[ai.ModelMessage]]:
        if isinstance(_innermost(model), FallbackModel):  # these messages reach only its traces
            return self._fitted(model), self._history("", lambda file, _: note_for(file))
        return model, self.messages(model, self.parameters)

    def messages(
        self, model: Model, parameters: ModelRequestParameters | None
    ) -> list[ai.ModelMessage]:
        self.last_model = label_of(model)
        messages = self._history(self.last_model, partial(self._show, model))
        return self._tidied(model.prepare_messages(messages, parameters))

    def make_plainer(self) -> bool:
        """Simplifies the request after an unexplained refusal. Returns whether it has changed."""
        changes, self._sent_old_files, self._shows_old_files = self._sent_old_files, False, False
        return changes

    def _history(self, model: str, show: ShowFile) -> list[ai.ModelMessage]:
        return history(self._request, model, show, prefill=self._prefill)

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

    def _fitted(self, model: Model) -> Model:
        if isinstance(model, FallbackModel):
            return _copy(model, models=[self._fitted(each) for each in model.models])
        if isinstance(model, WrapperModel) and isinstance(_innermost(model), FallbackModel):
            return _copy(model, wrapped=self._fitted(model.wrapped))
        return _Fitted(model, self)


class _Fitted(WrapperModel):
    """A `FallbackModel` has each model prepare the messages just before it asks that one."""

    def __init__(self, wrapped: Model, fitter: MessageFitter) -> None:
        super().__init__(wrapped)
        self._fitter = fitter

    def prepare_messages(
        self,
        messages: list[ai.ModelMessage],
        model_request_parameters: ModelRequestParameters | None = None,
    ) -> list[ai.ModelMessage]:
        return self._fitter.messages(self.wrapped, model_request_parameters)


def label_of(model: Model) -> str:
    """One model's two APIs do not read each other's reasoning, so the class is part of it."""
    return f"{type(_innermost(model)).__name__}:{model.model_name}"


def _innermost(model: Model) -> Model:
    return _innermost(model.wrapped) if isinstance(model, WrapperModel) else model


def _copy(model: Model, **changes: Any) -> Model:
    """The user's model is not ours to change, and `copy` trips over a wrapper's `__getattr__`."""
    copied = object.__new__(type(model))
    vars(copied).update(vars(model), **changes)
    return copied
