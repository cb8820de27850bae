"""The obvious way to steer a turn, which loses a message: `turnproof check steering.py:inbox`.

The message is put into the running turn's inbox, and each request reads that. But a `finish` can
race it. Turnproof's own design keeps each message a turn of its own, so it has no such inbox.
"""

from transitions import Machine, State

from turnproof.properties import Spec, always


class TurnWithInbox:
    state: str

    def __init__(self, *, looks_again: bool = False) -> None:
        self.has_unread = False
        states = ["between_steps", "streaming", State("completed", final=True)]
        self.machine = machine = Machine(self, states, states[0], auto_transitions=False)
        machine.add_transition("steer", states[:2], None, after="join")
        machine.add_transition("request", "between_steps", "streaming", after="read")
        machine.add_transition("call_tools", "streaming", "between_steps")
        if looks_again:
            machine.add_transition("finish", "streaming", "between_steps", conditions="has_unread")
        machine.add_transition("finish", "streaming", "completed")

    def join(self) -> None:
        self.has_unread = True

    def read(self) -> None:
        self.has_unread = False


@always
def nothing_is_left_unread(turn: TurnWithInbox) -> bool:
    """No turn completes while a message that joined it is unread."""
    return not (turn.state == "completed" and turn.has_unread)


inbox = Spec(TurnWithInbox, [nothing_is_left_unread])
mended = Spec(lambda: TurnWithInbox(looks_again=True), [nothing_is_left_unread])
