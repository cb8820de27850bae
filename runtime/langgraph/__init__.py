"""A responder for LangGraph's graphs. It needs the extra `langgraph`."""

try:
    from .responder import LangGraphResponder
except ImportError as error:
    raise ImportError("LangGraph needs an extra: pip install 'turnproof[langgraph]'") from error

__all__ = ["LangGraphResponder"]
