"""Writes the reference's page of functions and values: `python -m docs.generators.functions`."""

from collections.abc import Iterable
from pathlib import Path

from playground.core.language.library import FUNCTIONS
from playground.core.language.units import VALUE_HELP

PAGE = Path(__file__).parents[1] / "reference" / "functions.md"
HEAD = """\
<!-- Written by `python -m docs.generators.functions`. -->

# Functions and values
"""


def _table(title: str, rows: Iterable[tuple[str, str]]) -> str:
    return f"\n## {title}\n\n| | |\n|---|---|\n" + "".join(
        f"| `{usage}` | {help} |\n" for usage, help in rows
    )


def page() -> str:
    """Return the page's text."""
    tables = [_table("Values", VALUE_HELP.items())]
    for group in dict.fromkeys(function.group for function in FUNCTIONS.values()):
        tables.append(
            _table(group, ((each.usage, each.help) for each in FUNCTIONS.values() if each.group == group))
        )
    return HEAD + "".join(tables)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
