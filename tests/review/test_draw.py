"""`turnproof draw` on a user's design: what it writes, what it leaves alone, and `--check`."""

import shutil
from functools import cache

import pytest
import review_designs
from browser import chromium_page
from click.testing import CliRunner

from turnproof.checker.checking import Check
from turnproof.cli import draw as command
from turnproof.properties.checking import subject_of
from turnproof.review.diagrams import layout
from turnproof.review.drawing import Drawing, view_of
from turnproof.review.page.play import playable

DESIGN = f"{review_designs.__file__}:broken"


@cache
def checked():
    return Check(subject_of(review_designs.broken), keep_graphs=True)


one_drawing = cache(Drawing)


def draw(out, *options, design=DESIGN, drawing=one_drawing):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(command, "Check", lambda *_, **__: checked())  # once is enough
        patch.setattr(command, "Drawing", drawing)
        return CliRunner().invoke(command.draw, [design, "--out", str(out), *options])


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    out = tmp_path_factory.mktemp("drawn") / "new" / "folder"
    assert draw(out).exit_code == 0
    return out


@pytest.fixture
def out(drawn, tmp_path):
    return shutil.copytree(drawn, tmp_path / "out")


@pytest.fixture
def no_graphviz(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(layout, "find_spec", lambda _: None)


def test_it_writes_each_diagram_the_verdicts_and_the_page(drawn):
    names = [
        *(table.name for table in review_designs.broken.tables),
        "reachable",
        "counterexample-1",
    ]
    pictures = {f"{name}.{kind}" for name in names for kind in ("dot", "svg")}
    assert contents(drawn).keys() >= {*pictures, "README.md", "review.html"}
    row = r"| reason_is_plain | \</script\>\<img src=x\> \| \*b\* \& \[a\](b) | VIOLATED through"
    assert row in (drawn / "README.md").read_text()


def test_drawing_twice_gives_the_same_bytes(drawn, tmp_path):
    draw(tmp_path, drawing=Drawing)
    assert contents(tmp_path) == contents(drawn)


def test_check_needs_no_graphviz_and_takes_a_windows_checkout(out, no_graphviz):
    for file in out.iterdir():
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert draw(out, "--check").exit_code == 0


def test_another_graphviz_changes_nothing(out, drawn, monkeypatch):
    monkeypatch.setattr(command, "find_layout", lambda: lambda _: "<svg>other fonts</svg>")
    assert draw(out).exit_code == 0
    assert contents(out) == contents(drawn)


@pytest.mark.parametrize("name", ["turn.dot", "turn.svg", "README.md", "review.html"])
@pytest.mark.parametrize("problem", ["out of date", "missing"])
def test_check_names_a_stale_file_and_drawing_mends_it(out, drawn, name, problem):
    (out / name).write_text((out / name).read_text() + " ")
    if problem == "missing":
        (out / name).unlink()
    before = contents(out)
    result = draw(out, "--check")
    assert (result.exit_code, contents(out)) == (1, before)
    assert f"{problem:12}{out / name}" in result.stdout
    assert (draw(out).exit_code, contents(out)) == (0, contents(drawn))


def test_check_notices_the_picture_of_another_dot(out):
    (out / "turn.svg").write_text((out / "incident.svg").read_text().replace("incident", "turn", 1))
    assert draw(out, "--check").exit_code == 1


def test_only_its_own_leftovers_are_removed(out):
    picture = (out / "counterexample-1.svg").read_text()
    (out / "counterexample-9.svg").write_text(picture.replace("-1.svg", "-9.svg"))
    (out / "kept-copy.svg").write_text(picture)
    (out / "notes.md").write_bytes(b"\xff mine")
    assert draw(out, "--check").exit_code == 1
    assert f"removed     {out / 'counterexample-9.svg'}" in draw(out).stdout
    assert {"kept-copy.svg", "notes.md"} <= contents(out).keys()
    assert draw(out, "--check").exit_code == 0


@pytest.mark.parametrize("name", ["README.md", "turn.svg"])
def test_a_file_that_it_did_not_write_stops_it(tmp_path, name):
    (tmp_path / name).write_text("mine")
    result = draw(tmp_path)
    assert (result.exit_code, contents(tmp_path)) == (2, {name: b"mine"})
    assert name in result.stderr


def test_without_graphviz_it_says_what_to_install(tmp_path, no_graphviz):
    result = draw(tmp_path)
    assert (result.exit_code, contents(tmp_path)) == (2, {})
    assert "turnproof[draw]" in result.stderr


@pytest.mark.parametrize(("design", "base"), [("thinks", "default"), (DESIGN, "thinks")])
def test_an_unknown_design_is_bad_input(tmp_path, design, base):
    result = draw(tmp_path, "--base", base, design=design)
    assert result.exit_code == 2
    assert "unknown design" in result.stderr


def test_the_page_of_a_broken_design_shows_its_text_as_text_and_where_play_breaks_it(drawn):
    with chromium_page() as page:
        page.goto((drawn / "review.html").as_uri())
        assert review_designs.MARKUP in page.inner_text("#verdicts")
        page.get_by_role("link", name="Play").click()
        page.click("[data-event=wake]")
        assert page.is_hidden("#objections")
        page.click("[data-event=permanent_error]")
        assert page.inner_text("#objections li") == f"reason_is_plain: {review_designs.MARKUP}"
        assert review_designs.MARKUP in page.inner_text("#fields")
        assert page.locator("img").count() == 0


@pytest.mark.parametrize("violated", [False, True])
def test_play_objects_only_where_the_verdict_does(violated):
    view, result = view_of(checked().subject), checked().result if violated else None
    game = playable(view, checked().graphs[0], 100_000, result)
    assert ("reason_is_plain" in str(game["values"])) == bool(violated)
