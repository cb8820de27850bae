"""States, events and a duty of a team's own: no text is shown until the service has passed it.

    turnproof check examples/moderation.py:wrong    # nobody is asked, so the reply never comes
    turnproof check examples/moderation.py:right

The runtime calls the duty's handler, again after a crash, and sends the event that it names:

    async def moderate(turn):
        return "block" if await is_harmful(turn.text) else "pass"

    Runtime(respond, design=right, duties={"moderate": moderate})
"""

from turnproof.model import DEFAULT, Step, Transition
from turnproof.model.reply import hold_text, release_text, reset_text
from turnproof.model.turn import announce, release_lease, show_status
from turnproof.properties import Change, on_each_step


def owe_moderation(s: Step) -> None:
    s.turn.duty = "moderate"


@on_each_step
def nothing_is_shown_unpassed(c: Change) -> bool:
    """A client gets text only when the service passes it."""
    shows_text = any(frame.kind in ("text", "release") for frame in c.frames)
    return not shows_text or c.event.name == "pass"


# fmt: off
right = (
    DEFAULT.named("right")
    .state("moderating", role="outside", duty="moderate")
    .state("blocked", role="ending")
    .event("pass", sender="service", during="moderating", assumed=True)
    .event("block", sender="service", during="moderating")
    .replace("add_text", do=hold_text)
    .replace("replace_text", do=(reset_text, hold_text))
    .replace("complete", dest="moderating", do=(release_lease, owe_moderation, show_status))
    .add(Transition("publish", on="pass", source="moderating", dest="completed",
                    do=(release_text, announce)))
    .add(Transition("withhold", on="block", source="moderating", dest="blocked",
                    reason="moderated", do=announce))
    .require(nothing_is_shown_unpassed)
    .accept("withhold: redirect to failed", because="The user is told, and sees no text.")
)
# fmt: on

# The turn waits, but owes no duty. It would take a call from memory, which a crash forgets.
wrong = right.named("wrong").replace("complete", do=(release_lease, show_status))
