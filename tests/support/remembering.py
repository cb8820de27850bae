"""A runtime reads its design's code as it opens, and the tests open thousands on the default."""

from functools import cache

from turnproof.model import DEFAULT
from turnproof.vetting import digest, faults
from turnproof.vetting.digest import function_digest
from turnproof.vetting.faults import fault_in, row_functions

_FUNCTIONS = tuple(function for _, _, function in row_functions(DEFAULT))
_DEFAULT_CODE = _FUNCTIONS, (DEFAULT.turn_type, DEFAULT.policy_type)


def remember_the_default(patch):
    """Any other design is still read every time."""
    patch.setattr(faults, "fault_in", _fault_in)
    patch.setattr(digest, "function_digest", _function_digest)


def _fault_in(function, role, design):
    if design is DEFAULT:
        return _fault_in_default(function, role)
    return fault_in(function, role, design)


def _function_digest(*arguments):
    return _default_digest() if arguments == _DEFAULT_CODE else function_digest(*arguments)


@cache
def _fault_in_default(function, role):
    return fault_in(function, role, DEFAULT)


@cache
def _default_digest():
    return function_digest(*_DEFAULT_CODE)
