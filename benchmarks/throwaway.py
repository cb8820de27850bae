"""The throwaway PostgreSQL cluster and the bad network, which are those of the tests."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))

from cluster import Cluster, schema_of, through, url_at
from proxy import Proxy

__all__ = ["Cluster", "Proxy", "schema_of", "through", "url_at"]
