from functools import partial
from itertools import count

import pytest
from cluster import Cluster, Missing

pytest.register_assert_rewrite("harness", "controlled", "simulation", "paths")


@pytest.fixture(scope="session")
def cluster():
    """One PostgreSQL for each test process. Its machine never loses power, so it need not sync."""
    try:
        with Cluster(fsync="off", autovacuum="off") as cluster:
            yield cluster
    except Missing as missing:
        pytest.skip(f"needs PostgreSQL: {missing}")


@pytest.fixture(params=["sqlite", "postgres"])
def new_store(request, tmp_path):
    """Gives the location of an empty store, as often as it is called. The last is then gone."""
    if request.param == "postgres":
        cluster = request.getfixturevalue("cluster")
        return partial(next, cluster.empty_stores())
    numbers = count()
    return lambda: str(tmp_path / f"turns-{next(numbers)}.db")


@pytest.fixture
def store(new_store):
    """The location of an empty store, on each backend."""
    return new_store()
