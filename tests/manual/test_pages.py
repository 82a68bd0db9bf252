"""Every link in the manual leads somewhere, and no page or option is left out."""

import re
from pathlib import Path

import pytest
import typer

from playground.cli import app

ROOT = Path(__file__).parents[2]
README = ROOT / "README.md"
PAGES = [ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
NOTEBOOK = ROOT / "docs/guides/notebook.ipynb"


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and anchor of each relative link or picture."""
    for file, anchor in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"#]*)#?([^)"]*)', prose(page)):
        yield (page.parent / file).resolve() if file else page, anchor


@pytest.mark.parametrize("page", [README, *PAGES, NOTEBOOK], ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_lists_every_page():
    assert {page.resolve() for page in PAGES} <= {target for target, _ in links(README)}


def test_the_reference_has_every_option():
    manual = (ROOT / "docs/reference/command-line.md").read_text(encoding="utf-8")
    commands = typer.main.get_command(app).commands.values()
    options = [option.opts for command in commands for option in command.params if option.opts[0][0] == "-"]
    assert len(options) > 50
    assert [names for names in options if not any(re.search(rf"`{name}[ `]", manual) for name in names)] == []
