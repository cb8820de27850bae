from pathlib import Path

from test_examples import run


def test_the_refund_is_paid_once_through_two_kills_as_the_docs_show(tmp_path):
    lines = run("refund.py", tmp_path)
    assert lines[-2:] == ["completed: Good news: order 7 is refunded.", "Refunds in the ledger: 1"]
    assert "\n".join(lines) in (Path(__file__).parents[2] / "docs" / "tools.md").read_text()
