"""A responder for LangGraph's graphs. It needs the extra `langgraph`."""
