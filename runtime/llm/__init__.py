"""A responder for every model that pydantic-ai speaks to. It needs the extra `llm`."""

try:
    from .responder import ModelResponder
except ImportError as error:
    raise ImportError("real models need an extra: pip install 'turnproof[llm]'") from error

__all__ = ["ModelResponder"]
