"""Responders for pydantic-ai's agents and models. They need the extra `llm`."""

try:
    from . import sub_agents
    from .agent import AgentResponder
    from .responder import ModelResponder
except ImportError as error:
    raise ImportError("real models need an extra: pip install 'turnproof[llm]'") from error

sub_agents.install()

__all__ = ["AgentResponder", "ModelResponder"]
