"""The search against firing the real machine."""

import pytest
from hypothesis import HealthCheck, assume, given, seed, settings
from hypothesis import strategies as st
from random_machines import flat, nested, really_reached

from turnproof.properties import check, explore


@pytest.mark.parametrize("build", [flat, nested])
@seed(13)
@settings(max_examples=60, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(rng=st.randoms(use_true_random=True))
def test_it_reaches_what_the_real_machine_does(build, rng):
    model = build(rng)
    graph, result = explore(model), check(model)
    assert not model.given  # no condition was asked
    assume(real := really_reached(model))

    at = dict(graph.nodes(data="states"))
    moves = {(at[a], trigger, at[b]) for a, b, trigger in graph.edges(data="trigger") if a != b}
    assert (set(at.values()), moves) == real
    assert result.outcome != "unknown"
