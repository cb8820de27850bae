import gc
import os
from functools import partial
from itertools import count

import pytest
from cluster import Cluster, Missing
from skipping import reasons

gc.set_threshold(50_000, 20, 20)  # the providers' SDKs alone make each collection slow
os.environ["OPENAI_AGENTS_DISABLE_TRACING"] = "1"  # or that SDK sends its traces to OpenAI
pytest.register_assert_rewrite("harness", "controlled", "simulation", "paths")

# These ask nothing of a store that other tests do not, so one backend is enough.
NO_NEW_SQL = {
    "test_agent_service",
    "test_blocking",
    "test_worker_command",
    "test_clock",
    "test_field",
    "test_field_signals",
    "test_runtime_hooks",
    "test_runtime_hook_bounds",
    "test_serve_access",
    "test_serve_late_requests",
    "test_repeated_calls",
    "test_stopping",
    "test_steps_text",
    "test_chat_sdk",
    "test_own_states",
    "test_suspects",
    "test_outages",
    "test_field_tools",
    "test_serve_tools",
    "test_runtime_obedience",
    "test_runtime_sizes",
    "test_serve_command",
    "test_tools_functions",
    "test_tools_waiting",
}

# What `--quick` runs, on SQLite alone: folders and files that need no other program.
QUICK = (
    "model/",
    "checker/test_explorer.py",
    "checker/test_fairness.py",
    "checker/test_policy_files.py",
    "runtime/test_runtime_hooks.py",
    "runtime/test_tools.py",
    "runtime/test_tools_approvals.py",
    "serve/test_serve.py",
    "serve/test_serve_tools.py",
    "project/test_imports.py",
    "project/test_links.py",
    "project/test_released_stores.py",
    "project/test_surface.py",
)

# A file stays in one process, so these start first, or the run would end on one core. Those that
# mostly wait stand between those that compute, so that they run side by side.
LONGEST = (
    "faults/test_simulation.py",
    "checker/test_verdicts.py",
    "faults/test_field_signals.py",
    "serve/test_chat_sdk.py",
    "checker/test_loops.py",
    "store/",
    "faults/",
    "review/test_spin.py",
    "serve/",
    "checker/test_random_designs.py",
    "runtime/",
    "checker/",
    "review/",
)


def pytest_addoption(parser):
    parser.addoption(
        "--thorough",
        action="store_true",
        help="add what mostly repeats other tests, such as every path and fault on PostgreSQL",
    )
    parser.addoption(
        "--quick",
        action="store_true",
        help="run a little of the model, the checker, the runtime and the server",
    )


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    return (os.cpu_count() or 1) + 2  # many tests wait for a server


def pytest_ignore_collect(collection_path, config):
    is_left_out = collection_path.is_file() and not _name(collection_path).startswith(QUICK)
    return (config.getoption("quick") and is_left_out) or None


def pytest_collection_modifyitems(config, items):
    def is_wanted(item):
        if config.getoption("quick") and _needs_postgres(item):
            return False
        return config.getoption("thorough") or not item.get_closest_marker("thorough")

    def place(item):
        name = _name(item.path)
        return next((at for at, each in enumerate(LONGEST) if name.startswith(each)), len(LONGEST))

    config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item)])
    items[:] = sorted(filter(is_wanted, items), key=place)


def _name(path):
    return f"{path.parent.name}/{path.name}"


def _needs_postgres(item):
    values = item.callspec.params.values() if hasattr(item, "callspec") else ()
    return "cluster" in item.fixturenames or "postgres" in values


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
def pytest_runtest_call():
    reasons.clear()
    result = yield
    if reasons:
        pytest.skip(reasons[0])
    return result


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
        repeats = metafunc.module.__name__ in NO_NEW_SQL
        repeats &= "every_store" not in metafunc.function.__name__
        backends = ["sqlite", pytest.param("postgres", marks=[pytest.mark.thorough] * repeats)]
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
    """Thins a long series of runs, and more on PostgreSQL, where each costs three times as much."""
    if request.config.getoption("thorough"):
        return 1
    return 32 if request.node.callspec.params["new_store"] == "postgres" else 3


@pytest.fixture
def store(new_store):
    """The location of an empty store, on each backend."""
    return new_store()
