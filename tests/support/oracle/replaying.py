"""Whether a counterexample tells what `step` really does."""

from turnproof.model import Refused, step


def replays(design, counterexample):
    turns = [design.turn_type(accepted_at_ms=at_ms) for at_ms in counterexample.accepted_at_ms]
    for moment in counterexample.moments:
        if moment.event is None:
            continue
        real, told = _change(design, turns[moment.turn], moment), moment.change
        if real != (told and (told.before, told.after, list(told.effects))):
            return False
        if told:
            turns[moment.turn] = real[1]
    return True


def _change(design, turn, moment):
    try:
        return turn, *step(turn, moment.event, moment.now_ms, moment.policy, design)
    except Refused:
        return None
