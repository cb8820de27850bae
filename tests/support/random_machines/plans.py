"""Draws a machine, as plain data. An even seed gives a plain machine, and an odd one a Spec."""

from itertools import pairwise
from random import Random

FLAT = ["Machine", "LockedMachine", "GraphMachine", "LockedGraphMachine"]
FLAT += ["AsyncMachine", "AsyncGraphMachine"]
NESTED = ["HierarchicalMachine", "LockedHierarchicalMachine", "HierarchicalGraphMachine"]
NESTED += ["LockedHierarchicalGraphMachine", "HierarchicalAsyncMachine"]
NESTED += ["HierarchicalAsyncGraphMachine"]
TRIGGERS = ["go", "stop", "turn"]
HIDERS = ["method", "attribute", "property", "wrapper"]
UPDATES = ["bump", "bump", "drop", "flip", "reset"]
MACHINE_SLOTS = ["prepare_event", "before_state_change", "after_state_change", "finalize_event"]
MACHINE_SLOTS += ["on_exception", "on_final"]


class Plan:
    def __init__(self, seed):
        self.dice = dice = Random(seed)
        self.is_spec = bool(seed % 2)
        self.kind = dice.choice(FLAT + NESTED)
        self.is_async, self.is_nested = "Async" in self.kind, self.kind in NESTED
        # Most random machines are faulty, and a wrong pass can hide only among those that are not.
        self.is_tidy = self.chance(0.6)
        self.has_enum, self.is_its_own_model = self.chance(0.25), self.chance(0.1)
        self.attribute = "phase" if self.chance(0.2) else "state"
        self.options = {
            "auto_transitions": self.chance(0.5),
            "queued": self.chance(0.3) and dice.choice([True, "model" if self.is_async else True]),
            "send_event": self.chance(0.25),
            "ignore_invalid_triggers": self.chance(0.25),
            "model_override": not self.is_its_own_model and self.chance(0.12),
            "model_attribute": self.attribute,
        }
        self.features = self._features()
        self.parent, self.states, self.rows = {}, {}, []
        self.top = [
            self._state(None, 2) for _ in range(dice.randint(2, 3 if self.is_nested else 5))
        ]
        names = list(self.states)
        # `transitions` cannot start in a nested Enum.
        starts = [name for name in names if not (self.has_enum and self.parent[name])]
        self.initial = names[0] if self.is_tidy else dice.choice(starts)
        self.transitions = self._rows(None) + (self._chain() if self.is_tidy else [])
        self.triggers = sorted({row["trigger"] for row in self.rows})
        self._bind()
        self._add_callbacks()
        has_several = not (self.is_spec or self.is_its_own_model) and self.chance(0.2)
        self.second_start = dice.choice(starts) if has_several else None
        self.has_arguments = self.is_spec and "go" in self.triggers and self.chance(0.3)
        for row in self.rows if self.has_arguments else ():
            row["before"] += ["add"] * (row["trigger"] == "go")
        self.tests = [self._test() for _ in range(5)]
        self.is_left_to_z3 = self.is_spec and self.chance(0.05)

    def chance(self, probability):
        return self.dice.random() < probability

    def lineage(self, name):
        """The state and those around it, outermost first."""
        return [*self.lineage(self.parent[name]), name] if name else []

    def path(self, name, scope=None):
        return "_".join(self.lineage(name)[len(self.lineage(scope)) :])

    def automatic(self, name):
        is_plain = self.is_nested or self.attribute == "state"
        return f"to_{self.path(name)}" if is_plain else f"to_{self.attribute}_{name}"

    def _features(self):
        odds = 0.06 if self.is_spec else 0.2
        # Few of these work on an async machine.
        rare = odds / 4 if self.is_async else odds
        features = [name for name in ("Error", "Retry", "Volatile") if self.chance(rare)]
        if self.chance(odds):
            features.append("AsyncTimeout" if self.is_async and self.chance(0.9) else "Timeout")
        self.dice.shuffle(features)
        features += ["Tags"] * ("Error" not in features and self.chance(0.15))
        # A nested state refuses the keywords of any feature that comes after this one.
        return sorted(features, key=lambda name: self.is_nested and name == "AsyncTimeout")

    def _state(self, parent, depth):
        name = f"s{len(self.states)}"
        self.parent[name], self.states[name] = parent, (state := {"name": name})
        if self.chance(0.08):
            state["ignore_invalid_triggers"] = self.chance(0.5)
        if not self.is_tidy and self.chance(0.2):
            state["final"] = True
        if self.is_nested and depth and len(self.states) < 6 and self.chance(0.45):
            children = [self._state(name, depth - 1) for _ in range(2)]
            if self.chance(0.4):
                state["parallel"] = children
            else:
                initial = self.dice.choice([None, *(child["name"] for child in children)])
                state |= {"children": children, "initial": initial}
            state["transitions"] = self._rows(name)
        return state

    def _rows(self, scope):
        dice = self.dice
        inside = [n for n in self.states if not scope or scope in self.lineage(n)[:-1]]
        names = [self.path(name, scope) for name in inside]
        rows = []
        for _ in range(dice.randint(0, 2) if self.is_tidy or scope else dice.randint(2, 7)):
            source = "*" if self.chance(0.15) else dice.choice(names)
            dest = dice.choice(["=", None]) if self.chance(0.3) else dice.choice(names)
            dest = "nowhere" if self.chance(0.01) else dest
            trigger = dice.choice(TRIGGERS)
            if not scope and self.chance(0.1):
                trigger = self.automatic(aim := dice.choice(inside))
                dest = self.path(aim) if self.chance(0.7) else dest
            rows.append(self._row(trigger, source, dest, 0.6 if self.is_tidy else 0.35))
        return rows

    def _chain(self):
        """A way through every state, which may end in a final one."""
        names = list(self.states)
        if self.chance(0.6):
            self.states[names[-1]]["final"] = True
        steps = [(self.path(a), self.path(b)) for a, b in pairwise(names)]
        return [self._row(self.dice.choice(TRIGGERS), a, b, 0.15) for a, b in steps]

    def _row(self, trigger, source, dest, odds):
        # The `before` list is shared by all the transitions of a row, and so tells which it is.
        row = {"trigger": trigger, "source": source, "dest": dest, "before": []}
        conditions = ["p", "q", *(["is_low", "is_set"] * 2 if self.is_spec else [])]
        for _ in range(2):
            if self.chance(odds):
                slot = self.dice.choice(["conditions", "unless"])
                row.setdefault(slot, []).append(self.dice.choice(conditions))
            odds /= 2
        self.rows.append(row)
        return row

    def _bind(self):
        """What the model's class has by a trigger's name, and which triggers are then bound."""
        dice, own = self.dice, {}
        self.callable = [*self.triggers]
        if self.options["auto_transitions"]:
            self.callable += map(self.automatic, dice.sample(list(self.states), 2))
        if self.options["model_override"]:
            self.callable = [name for name in self.callable if self.chance(0.9)]
            own = dict.fromkeys([*self.callable, *["trigger"] * self.chance(0.5)], "method")
        elif self.chance(0.1):
            own = {(hidden := dice.choice(self.triggers)): dice.choice(HIDERS)}
            self.callable = [n for n in self.callable if n != hidden or own[n] == "wrapper"]
        self.own = own

    def _add_callbacks(self):
        dice, is_lively = self.dice, bool(self.callable) and self.chance(0.35)

        def callback(may_move=is_lively, own=None):
            # One that fires its own trigger mostly never ends, which takes long to find out.
            others = [name for name in self.callable if name != own or self.chance(0.1)]
            if may_move and others and self.chance(0.6):
                return dice.choice(["", "", "do_", "maybe_"]) + dice.choice(others)
            if self.chance(0.02):
                return dice.choice(["missing", "later"])
            return dice.choice([*UPDATES, *UPDATES, "work", "fail"]) if self.is_spec else "work"

        for row in self.rows:
            if self.chance(0.6 if self.is_spec else 0.25):
                slot = dice.choice(["prepare", "before", "after", "after", "after"])
                may_move = is_lively and self.chance(0.5)
                row.setdefault(slot, []).append(callback(may_move, row["trigger"]))
        for state in self.states.values():
            has_children = "transitions" in state
            if self.chance(0.25):
                slots = ["on_enter"] * 3 + ["on_exit"] + ["on_final"] * 2 * has_children
                state[dice.choice(slots)] = [callback()]
            if "Retry" in self.features and self.chance(0.5):
                state |= {"retries": dice.randint(1, 2), "on_failure": callback(True)}
            if {"Timeout", "AsyncTimeout"} & {*self.features} and self.chance(0.5):
                state |= {"timeout": 3600, "on_timeout": [callback(True)]}
            if "Error" in self.features and self.chance(0.5):
                state["accepted"] = True
            if "Tags" in self.features and self.chance(0.5):
                state["tags"] = ["busy"]
        for slot in MACHINE_SLOTS:
            if self.chance(0.08):
                odds = 0.6 if slot in ("on_exception", "on_final") else 0.1
                self.options[slot] = [callback(is_lively and self.chance(odds))]

    def _test(self):
        """An expression about a model `m`."""
        dice = self.dice
        leaf = dice.choice([n for n, state in self.states.items() if "transitions" not in state])
        state = f"States.{leaf}" if self.has_enum else repr(self.path(leaf))
        number = f"m.x {dice.choice(['<', '<=', '!=', '>='])} {dice.randint(0, 3)}"
        elsewhere = f"m.{self.attribute} != {state}"
        return dice.choice([number, elsewhere, f"{elsewhere} or {number}", f"m.flag or {number}"])
