import gc
from functools import partial
from itertools import count

import pytest
from cluster import Cluster, Missing

pytest.register_assert_rewrite("harness", "controlled", "simulation", "paths")

# These ask nothing of a store that other tests do not, so one backend is enough.
NO_NEW_SQL = {"test_field", "test_runtime_hooks", "test_serve_access"}


def pytest_addoption(parser):
    parser.addoption(
        "--thorough",
        action="store_true",
        help="give PostgreSQL every path and fault that SQLite has, and z3 the default's export",
    )


@pytest.fixture(scope="module", autouse=True)
def _spare_the_collector():
    """Modules cache explored graphs, which every later collection would scan."""
    yield
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def cluster():
    """One PostgreSQL for each test process. Its machine never loses power, so it need not sync."""
    try:
        with Cluster(fsync="off", autovacuum="off") as cluster:
            yield cluster
    except Missing as missing:
        pytest.skip(f"needs PostgreSQL: {missing}")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Some tests log a lone surrogate, which xdist cannot send between processes."""
    report = yield
    report.sections = [
        (title, text.encode(errors="backslashreplace").decode()) for title, text in report.sections
    ]
    return report


def pytest_generate_tests(metafunc):
    if "new_store" in metafunc.fixturenames:
        backends = ["sqlite"] if metafunc.module.__name__ in NO_NEW_SQL else ["sqlite", "postgres"]
        metafunc.parametrize("new_store", backends, indirect=True)


@pytest.fixture
def new_store(request, tmp_path):
    """Gives the location of an empty store, as often as it is called. The last is then gone."""
    if request.param == "postgres":
        cluster = request.getfixturevalue("cluster")
        return partial(next, cluster.empty_stores())
    numbers = count()
    return lambda: str(tmp_path / f"turns-{next(numbers)}.db")


@pytest.fixture
def stride(request):
    """Of a long series of runs, PostgreSQL takes every fourth: each costs three times as much."""
    on_postgres = request.node.callspec.params["new_store"] == "postgres"
    return 4 if on_postgres and not request.config.getoption("thorough") else 1


@pytest.fixture
def store(new_store):
    """The location of an empty store, on each backend."""
    return new_store()
