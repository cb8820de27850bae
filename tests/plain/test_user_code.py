"""Code of the user's that the table of transitions does not show."""

import pytest
from specs import Counter, counter
from transitions.extensions import MachineFactory

from turnproof.properties import Spec, always, check


@always
def below_3(m):
    return m.n < 3


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize("locked", [False, True])
def test_a_method_with_a_triggers_name_is_named_and_not_run(nested, locked):
    class Own(Counter):
        def tick(self):
            pytest.fail("it ran")

    kind = MachineFactory.get_predefined(nested=nested, locked=locked)
    result = check(Spec(counter(Own, kind=kind), [below_3]))
    assert "no verdict: `tick()` calls the model's own `Own.tick`" in result["below_3"].summary
    assert "`Own.tick`" in result.warnings[0]
    assert not check(counter(kind=kind)).warnings
