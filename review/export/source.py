"""The relations that are exported, with the safeguards that `check` puts on them."""

from collections.abc import Sequence

from ...checker.checking import MAX_STATES, whole_graph
from ...model import Design
from ...properties.explorer.bounds import Bounds
from ...properties.subject import DesignSubject


def cross_checked(design: Design, searches: Sequence[Bounds]) -> DesignSubject:
    """Returns a subject whose `extraction` these searches have compared with the real machines."""
    subject = DesignSubject(design, searches)
    for model in subject.models:
        whole_graph(subject, model, MAX_STATES)
    return subject
