"""Keeps a check in its own process.

To finish sooner, a check forks and works ahead on all that it may need. For a test's small design
that takes several times the work, on cores that other tests are using.
"""

from contextlib import contextmanager
from unittest.mock import patch

import pytest

from turnproof.checker import parallel

_spare_cores = parallel._spare_cores


@pytest.fixture(scope="module", autouse=True)
def no_forks():
    with patch.object(parallel, "_spare_cores", lambda: 0):
        yield


@contextmanager
def forking():
    """Lets the checks within it fork, as a user's do. It also serves as a decorator."""
    with patch.object(parallel, "_spare_cores", _spare_cores):
        yield
