"""The examples in the manual run, and print what it shows."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "(?:console|python)")], ids=lambda page: page.name)
def test_examples(page, cli):
    shutil.copytree(ROOT / "examples", "examples")
    for command, shown in re.findall(r"^\$ abacist (.*)\n((?:[^$].*\n)*)", "".join(blocks(page, "console")), re.M):
        outcome = cli(*shlex.split(command))
        assert outcome.status == shown.startswith("differ"), outcome.out + outcome.err
        assert shown in ("", outcome.out)
    for code in blocks(page, "python"):
        exec(code, {"__name__": "__main__"})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_table_of_sources_names_files_that_exist():
    names = re.findall(r"`([\w/]+\.py)`", (ROOT / "docs/sources.md").read_text())
    assert len(names) > 40
    assert [
        name for name in names if not any(ROOT.glob(f"src/abacist/{name}" if "/" in name else f"tests/**/{name}"))
    ] == []
