"""Chat over HTTP, in the Vercel AI SDK's UI message stream. It needs the extra `serve`."""

try:
    from .app import chat_app
except ModuleNotFoundError as error:
    raise ImportError("serving needs an extra: pip install 'turnproof[serve]'") from error

__all__ = ["chat_app"]
