"""Results that show themselves in a terminal and in a notebook."""

import base64
import functools
import html
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ._frames import Frame, Kind, tabulate

# A model may have a million groups, and a notebook keeps all that it is shown.
MOST_LINES = 200


class Shown:
    """A result whose str() is the command's text. That is shown cut to a length, and never as markup."""

    def __repr__(self) -> str:
        lines = str(self).split("\n")
        if len(lines) > MOST_LINES:
            lines[MOST_LINES:] = [f"… and {len(lines) - MOST_LINES:,} more lines, which print() shows"]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre; overflow-x: auto">{html.escape(repr(self))}</pre>'


class _Worded(Shown):
    text: Callable[[], str]  # runs only if someone looks
    kind: Kind

    def __str__(self) -> str:
        return self.text()

    def frame(self, member: str) -> Frame:
        """Return a member, such as "levels", as a frame with a row for each item. A group's key leads its rows."""
        groups: Any = self if isinstance(self, list) else [self]
        if groups and not any(member in group for group in groups):
            advice = "; they take a bar or a large category, and each_level=True" if member == "levels" else ""
            raise KeyError(f"this result has no {member}{advice}")
        records = [
            {**{f"{name} (group)" if name in row else name: key for name, key in (group["group"] or {}).items()}, **row}
            for group in groups
            for row in _rows(member, group.get(member))
        ]
        return tabulate(records, self.kind)


def _rows(member: str, value: Any) -> Iterator[dict[str, Any]]:
    """Yield a member's items as rows of plain cells: an object within one gives ratio_lower and the like."""
    for item in value if isinstance(value, list) else [] if value is None else [value]:
        row: dict[str, Any] = {}
        for name, cell in item.items() if isinstance(item, dict) else [(member, item)]:
            row |= {f"{name}_{key}": part for key, part in cell.items()} if isinstance(cell, dict) else {name: cell}
        yield row


class Report(_Worded, dict[str, Any]):
    """A verb's JSON object. It shows itself as the verb's text."""

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


class Reports(_Worded, list[dict[str, Any]]):
    """A verb's JSON object for each group. They show themselves as the verb's text."""

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


def report(objects: list[dict[str, Any]], text: Callable[[], str], kind: Kind) -> Report | Reports:
    result = Report(objects[0]) if len(objects) == 1 and objects[0].get("group") is None else Reports(objects)
    result.text, result.kind = functools.cache(text), kind
    return result


class Figure:
    """What `plot` has drawn. `bytes(figure)` is the file, in `figure.format`."""

    def __init__(self, draw: Callable[[str], bytes], format: str) -> None:
        self.format = format
        self._draw = functools.cache(draw)
        self._draw(format)

    def __bytes__(self) -> bytes:
        return self._draw(self.format)

    def __repr__(self) -> str:
        return f"<blr.Figure: {self.format}, {len(bytes(self)):,} bytes>"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the figure as PNG, SVG, PDF or GIF, by the ending of the path."""
        file = Path(path).expanduser()
        file.write_bytes(self._draw(file.suffix.removeprefix(".").lower()))

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, str]:
        if self.format == "svg":
            return {"image/svg+xml": bytes(self).decode()}
        shown = "gif" if self.format == "gif" else "png"
        return {f"image/{shown}": base64.b64encode(self._draw(shown)).decode()}
