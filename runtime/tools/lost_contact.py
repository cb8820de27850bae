"""Whether a tool that raised may have sent its request, and only missed the answer."""

import re

from ..errors import ToolError, chain_of

# Each client has classes of its own for these, and few derive from Python's.
LOST_CONTACT = re.compile(
    "Timeout|TimedOut|Deadline|Unavailable|Connection|Disconnect|Transport|Network|Protocol"
    "|EOF|EndOfStream|IncompleteRead|PayloadError|(Closed|Broken)Resource|SSLError|RpcError"
    r"|(?<!sqlite3\.)(Operational|Interface)Error"
)
# HTTP's for a gateway that has lost contact, and MCP's for a closed connection and a timeout.
LOST_CONTACT_CODES = {408, *range(502, 600), -32000, -32001}
CODE_NAMES = "status_code", "status", "code"


def leaves_doubt(error: BaseException) -> bool:
    if isinstance(error, ToolError):
        return False
    causes = list(chain_of(error))
    if any(isinstance(cause, ConnectionRefusedError) for cause in causes):
        causes = [cause for cause in causes if not _tells_of_refusal(cause)]
    return any(map(_has_lost_contact, causes))


def _tells_of_refusal(error: BaseException) -> bool:
    """Nothing was sent there. The other causes may be of a host that was tried before or after."""
    if isinstance(error, ConnectionError):
        return isinstance(error, ConnectionRefusedError)
    return "Connect" in type(error).__name__


def _has_lost_contact(error: BaseException) -> bool:
    names = " ".join(f"{kind.__module__}.{kind.__name__}" for kind in type(error).__mro__)
    holders = error, getattr(error, "response", None), getattr(error, "error", None)
    codes = (getattr(each, name, None) for each in holders for name in CODE_NAMES)
    return bool(LOST_CONTACT.search(names)) or any(
        isinstance(code, int) and code in LOST_CONTACT_CODES for code in codes
    )
