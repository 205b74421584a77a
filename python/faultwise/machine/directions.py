"""The directions in which a sensor can point, relative to the shaft."""

import re
from collections.abc import Iterable

from faultwise.errors import InputError
from faultwise.scalars import as_text

DIRECTIONS = ("horizontal", "vertical", "radial", "axial")
_SPELLINGS: dict[str, str | None] = {
    **{name[:length]: name for name in DIRECTIONS for length in range(1, len(name) + 1)},
    **dict.fromkeys(["none", "unknown", "?", "-"]),
}


def parse_directions(stated: str | Iterable[str | None]) -> tuple[str | None, ...]:
    """Return directions from their names or initials, such as "H V A"; None for "?"."""
    words = re.findall(r"[^\s,;/|.]+", as_text(stated).casefold())
    if not words or not all(word in _SPELLINGS for word in words):
        raise InputError(
            f"a sensor's direction is {', '.join(DIRECTIONS)}, an initial of those, or '?'; "
            f"not {stated!r:.60}"
        )
    return tuple(_SPELLINGS[word] for word in words)
