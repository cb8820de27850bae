"""Seeded design files: one to three edits of the default, of the kinds that a team would write."""

from pathlib import Path
from random import Random

from turnproof.properties import load_design

from . import careful, risky, stored, unreadable
from .draft import Draft

# What is left over gets careful edits only. Whether a design is right is for others to say.
UNREADABLE_SHARE, RISKY_SHARE, STORED_SHARE = 0.02, 0.48, 0.35


def source(seed):
    """The text of a design file, whose design is the variable `design`."""
    return _draft(seed).text(f"random-{seed}")


def kinds(seed):
    return _draft(seed).kinds


def edits_what_is_stored(seed):
    return any(edit.__name__ in kinds(seed) for edit in stored.EDITS)


def generated(seed, folder):
    path = Path(folder) / f"random_{seed}.py"
    path.write_text(source(seed))
    return load_design(f"{path}:design")


def _draft(seed):
    draft = Draft(Random(seed))
    for edit in _edits(draft.random):
        draft.begin(edit.__name__)
        edit(draft)
    return draft


def _edits(random):
    """At most one is risky, so that no plain fault hides a subtle one from view."""
    edits = random.sample(careful.EDITS, random.choice((1, 1, 2, 2, 3)))
    luck = random.random()
    if luck < UNREADABLE_SHARE:
        edits[0] = random.choice(unreadable.EDITS)
    elif luck < UNREADABLE_SHARE + RISKY_SHARE:
        edits[0] = random.choice(risky.EDITS)
    elif luck < UNREADABLE_SHARE + RISKY_SHARE + STORED_SHARE:
        edits[0] = random.choice(stored.EDITS)
    random.shuffle(edits)
    return edits
