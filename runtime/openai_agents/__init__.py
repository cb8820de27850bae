"""A responder for agents of OpenAI's Agents SDK. It needs the extra `openai-agents`."""

try:
    from .responder import OpenAIAgentsResponder
except ImportError as error:
    raise ImportError(
        "OpenAI Agents need an extra: pip install 'turnproof[openai-agents]'"
    ) from error

__all__ = ["OpenAIAgentsResponder"]
