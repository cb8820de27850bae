"""Which properties the real machine breaks, as the manual words them. None is for "cannot tell"."""

import inspect
from collections import Counter, defaultdict
from types import SimpleNamespace

import networkx as nx

from .firing import TIMER, Failure, RealMachine, thawed
from .writing import callbacks_of


def leaves(state):
    if type(state) is tuple:
        return [leaf for each in state for leaf in leaves(each)]
    return [_name(state)]


def _name(state):
    return getattr(state, "name", state).rpartition("_")[2]


class Oracle:
    def __init__(self, plan, module):
        self.plan, self.module, self.real = plan, module, RealMachine(plan, module)
        self.finals = {name for name, state in plan.states.items() if state.get("final")}

    def faults(self):
        faults = {
            "states_exist": not all(_joins_states(*each) for each in self.real.transitions),
            "callbacks_exist": not all(map(self._can_be_called, callbacks_of(self.plan))),
        }
        if faults["callbacks_exist"]:  # What the machine does once that is mended is not known.
            return faults
        firings = self.real.explore().firings
        fired = {each.trigger for each in firings if each.events}
        visited = [s.state for s in self.real.reached] + [s for f in firings for s in f.trail]
        faults |= {
            "triggers_are_bound": not fired.issuperset(self.plan.triggers),
            "every_state_is_reachable": self.active(tuple(visited)) != set(self.plan.states),
            "no_transition_is_shadowed": self._has_dead_row(fired),
            "no_trigger_crashes": None if faults["states_exist"] else any(map(_crashes, firings)),
        }
        if self.finals:
            faults["final_states_are_never_left"] = any(map(self._leaves_a_final, firings))
            faults["a_final_state_can_be_reached"] = self._has_dead_end()
        if self.plan.is_spec:
            faults |= self._of_the_spec()
        if any(each.is_endless for each in firings):  # Such a step has no state after it.
            return {"no_trigger_crashes": faults["no_trigger_crashes"]}
        return faults

    def active(self, state):
        return {name for leaf in leaves(state) for name in self.plan.lineage(leaf)}

    def _can_be_called(self, name):
        function = inspect.getattr_static(self.real.models[0], name, None)
        return function and (self.plan.is_async or not inspect.iscoroutinefunction(function))

    def _has_dead_row(self, fired):
        """One from a state that a run rests in. A `*` need only be taken somewhere."""
        rested = self.active(tuple(each.state for each in self.real.reached))
        taken = {transition for each in self.real.firings for transition in each.taken}
        tables = [self.module.ROWS, *_nested_tables(self.module.STATES)]
        declared = {id(row["before"]) for table in tables for row in table}
        rows, doings = defaultdict(list), set()
        for scope, trigger, each in self.real.transitions:
            if id(each.before) in declared and trigger in fired and _is_state(scope, each.source):
                rows[id(each.before)].append((trigger, each))
            if each in taken:
                doings.add(_doing(trigger, each))
        dead = [
            row
            for row in rows.values()
            if not any(each in taken for _, each in row)
            and any(_name(each.source) in rested for _, each in row)
        ]
        # `transitions` keeps nothing by which to tell a row from its twin. With data, a row is
        # shadowed only if no data could have it taken.
        is_plain = any(all(_doing(*each) not in doings for each in row) for row in dead)
        if is_plain and not self.plan.is_spec:
            return True
        moves = Counter((t, each.source, each.dest) for row in rows.values() for t, each in row)
        idle = ((t, e.source, e.dest) for row in rows.values() for t, e in row if e not in taken)
        return None if dead or any(moves[each] > 1 for each in idle) else False

    def _has_ended(self, state):
        active = self.active(state)
        can_end = active & {name for final in self.finals for name in self.plan.lineage(final)}

        def is_done(name):
            inside = [each for each in can_end if self.plan.parent[each] == name]
            return name in self.finals or (bool(inside) and all(map(is_done, inside)))

        return is_done(None)

    def _gone(self, firing):
        were = self.active((firing.before.state, *firing.trail))
        return (were - self.active(firing.after.state)) & self.finals

    def _leaves_a_final(self, firing):
        def may_go(final):
            *around, _ = self.plan.lineage(final)
            goes_on = any("on_final" in self.plan.states[name] for name in around)
            is_with_parent = around and around[-1] in map(_name, firing.exited)
            return is_with_parent and (goes_on or not self._has_ended(firing.before.state))

        return not all(map(may_go, self._gone(firing)))

    def _has_dead_end(self):
        graph = nx.DiGraph((each.before, each.after) for each in self.real.firings)
        graph.add_node("the end")
        graph.add_edges_from((s, "the end") for s in self.real.reached if self._has_ended(s.state))
        for each in self.real.firings:
            if self._gone(each) - self.active(each.before.state):
                graph.add_edge(each.before, "the end")
        return not nx.ancestors(graph, "the end").issuperset(self.real.reached)

    def _of_the_spec(self):
        module, reached, view = self.module, self.real.reached, self._view
        steps = [each for each in self.real.firings if _is_step(each)]
        seen = (
            SimpleNamespace(before=view(each.before), event=each.trigger, after=view(each.after))
            for each in steps
        )
        possible = defaultdict(set)
        for each in steps:
            possible[each.before].add(each.trigger)
        waiting = nx.MultiDiGraph()
        waiting.add_nodes_from(each for each in reached if not module.of_runs(view(each)))
        for each in self.real.firings:
            is_inside = each.before in waiting and each.after in waiting
            if is_inside and each.trigger in possible[each.before]:
                waiting.add_edge(each.before, each.after, each.trigger)
        promised = [each for each in reached if module.given(view(each))]
        ahead = {n for s in promised if s in waiting for n in (s, *nx.descendants(waiting, s))}
        return {
            "of_states": not all(module.of_states(view(each)) for each in reached),
            "of_steps": not all(map(module.of_steps, seen)),
            "of_runs": not promised or _can_stay_fairly(waiting.subgraph(ahead), possible),
        }

    def _view(self, snapshot):
        x, flag = snapshot.data
        return SimpleNamespace(x=x, flag=flag, **{self.plan.attribute: thawed(snapshot.state)})


def _nested_tables(states):
    for state in states:
        yield state.get("transitions", ())
        yield from _nested_tables(state.get("children") or state.get("parallel") or ())


def _joins_states(scope, _, transition):
    return all(_is_state(scope, name) for name in (transition.source, transition.dest) if name)


def _is_state(scope, name):
    first, _, rest = name.partition("_")
    return first in scope.states and (not rest or _is_state(scope.states[first], rest))


def _doing(trigger, transition):
    conditions = tuple((each.func, each.target) for each in transition.conditions)
    return (
        trigger,
        conditions,
        *map(tuple, (transition.prepare, transition.before, transition.after)),
    )


def _crashes(firing):
    had_a_way = firing.has_a_way or firing.trigger == TIMER or firing.has_raised
    is_own = firing.error is not None and not isinstance(firing.error, Failure)
    return firing.is_endless or bool(had_a_way and is_own)


def _is_step(firing):
    is_refused = not (firing.result or firing.has_raised or _crashes(firing))
    return not is_refused or firing.before[:3] != firing.after[:3]


def _can_stay_fairly(graph, possible):
    for part in nx.strongly_connected_components(graph):
        owed = set.intersection(*(possible[node] for node in part))
        if owed <= {trigger for *_, trigger in graph.subgraph(part).edges(keys=True)}:
            return True
    return False
