"""A responder for agents of OpenAI's Agents SDK. It needs the extra `openai-agents`."""
