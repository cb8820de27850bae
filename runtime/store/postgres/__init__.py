"""The store for many machines. It needs the extra `postgres`."""
