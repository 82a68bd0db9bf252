"""Reads a list of views that has commas between its names."""

from collections.abc import Container


def split_views(text: str, views: Container[str]) -> list[str]:
    """The names in a list. One of `views` may have commas of its own, so the longest that fits is taken."""
    pieces, names = text.split(","), []
    while pieces:
        runs = (",".join(pieces[:count]).strip() for count in range(len(pieces), 1, -1))
        names.append(next((run for run in runs if run in views), pieces[0].strip()))
        del pieces[: names[-1].count(",") + 1]
    return names
