"""Fills the braces in named SQL. A query can use an index only if it repeats its expressions."""

import re
from itertools import product

PERIODS = (5, 7, 9)
"""Ids that share so many digits are of the same 3 days, 17 minutes or 4 seconds."""

LISTED = {
    "turns": {
        "wanted": "{status} = ?1",
        "order": "{turn_order}",
        "indexed": "ended_at_ms IS NOT NULL",
    },
    "latest_turns": {"wanted": "true", "order": "id", "indexed": "true"},
}

COLUMNS = {"status": "status", "reason": "reason", "is_in_doubt": "in_doubt"}
UNMIGRATED = "unmigrated "
"""Before a name: the same statement for an older schema, which has those only inside its JSON."""


def expanded(statements: dict[str, str]) -> dict[str, str]:
    """`{name}` is another statement. A name with braces stands for each table and width."""
    made = {}
    for table, width in product(LISTED, PERIODS):
        parts = statements | LISTED[table] | {"table": table, "width": str(width)}
        in_json = {name: statements[f"{name}_in_json"] for name in COLUMNS}
        for mark, known in ("", parts | COLUMNS), (UNMIGRATED, parts | in_json):
            made |= {
                mark + _filled(n, known): _filled(text, known) for n, text in statements.items()
            }
    return made


def _filled(text: str, parts: dict[str, str]) -> str:
    return re.sub(r"\{(\w+)\}", lambda mark: _filled(parts[mark[1]], parts), text)
