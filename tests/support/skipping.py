"""For a test that can do only a part of its checks. conftest.py reports it as skipped."""

reasons = []


def skip_afterwards(reason):
    reasons.append(reason)
