"""A design file in the making."""

import re

IMPORTS = {
    "dataclasses": "dataclass",
    "turnproof.model": "DEFAULT Frame Policy Step Transition Turn",
    "turnproof.model.batch": "clear_crashes credit_result interrupt_calls start_calls",
    "turnproof.model.budget": "charge charge_backoff credit_text",
    "turnproof.model.call": "run_tool show_call",
    "turnproof.model.table": "CallStep refuse",
    "turnproof.model.turn": "announce call_model owe_review owe_start release_lease set_timer",
}


class Draft:
    """Each method that declares something returns the text by which to refer to it."""

    def __init__(self, random):
        self.random = random
        self.kinds = []
        self._turn_fields, self._policy_fields, self._functions = {}, {}, {}
        self._statements = []

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, share):
        return self.random.random() < share

    def field(self, name, default):
        return f"s.turn.{_declare(self._turn_fields, name, default)}"

    def setting(self, name, default):
        return f"s.policy.{_declare(self._policy_fields, name, default)}"

    def constant(self, name, *choices):
        """One of the choices, hard-coded or as the default of a policy value."""
        value = self.pick(*choices)
        return self.setting(name, value) if self.chance(0.45) else f"{value:_}"

    def guard(self, name, test, of="Step"):
        return _declare(self._functions, name, f"(s: {of}) -> bool:\n    return {test}")

    def update(self, name, *lines, of="Step"):
        return _declare(self._functions, name, "\n    ".join((f"(s: {of}) -> None:", *lines)))

    def begin(self, kind):
        self.kinds.append(kind)
        self.write("", f"# {kind.replace('_', ' ').capitalize()}.")

    def write(self, *lines):
        self._statements += lines

    def add(self, name, *, like=None, before=None, **columns):
        """A new row, or with `like` a changed copy. Columns are given as source text."""
        make = f'design.transition("{like}").but(name=' if like else "Transition("
        place = f', before="{before}"' if before else ""
        self.write(f'design = design.add({make}"{name}", {_keywords(columns)}){place})')

    def replace(self, name, **columns):
        """The columns may mention `row`, which is the row as earlier edits have left it."""
        if "row." in (keywords := _keywords(columns)):
            self.write(f'row = design.transition("{name}")')
        self.write(f'design = design.replace("{name}", {keywords})')

    def extend(self, names, column, function):
        for name in names.split():
            self.replace(name, **{column: f"(*row.{column}, {function})"})

    def text(self, name):
        classes, start = [], f'design = DEFAULT.named("{name}")'
        for base, own in (("Turn", self._turn_fields), ("Policy", self._policy_fields)):
            if own:
                classes.append(_subclass(base, own))
                start += f".using({base.lower()}=Own{base})"
        functions = (f"def {name}{rest}" for name, rest in self._functions.items())
        body = "\n\n\n".join((*classes, *functions, "\n".join((start, *self._statements))))
        return f"{_imports(body)}\n\n{body}\n"


def _declare(declared, name, value):
    while name in declared:
        name = f"other_{name}"  # a prefix, because `_ms` and `_at_ms` have to stay last
    declared[name] = value
    return name


def _keywords(columns):
    return ", ".join(f"{column}={text}" for column, text in columns.items())


def _subclass(base, defaults):
    frozen = "frozen=True, " if base == "Policy" else ""
    lines = [f"@dataclass({frozen}kw_only=True)", f"class Own{base}({base}):"]
    lines += (f"    {name}: {type(value).__name__} = {value!r}" for name, value in defaults.items())
    return "\n".join(lines)


def _imports(body):
    words, lines = set(re.findall(r"\w+", body)), []
    for module, names in IMPORTS.items():
        if used := [name for name in names.split() if name in words]:
            lines.append(f"from {module} import {', '.join(used)}\n")
            lines += ["\n"] if module == "dataclasses" else []
    return "".join(lines)
