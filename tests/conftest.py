import pytest

pytest.register_assert_rewrite("harness", "controlled", "simulation", "paths")


@pytest.fixture(params=["sqlite"])
def new_store(request, tmp_path):
    """Makes the location of an empty store, as often as it is called. A backend is added here."""
    made = []

    def new():
        made.append(str(tmp_path / f"turns-{len(made)}.db"))
        return made[-1]

    return new


@pytest.fixture
def store(new_store):
    """The location of an empty store, on each backend."""
    return new_store()
