"""Where a field is in someone else's record: how that is written, and following it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import repeat
from typing import Any, NamedTuple

from tastedrift.errors import TastedriftError
from tastedrift.records.refusals import quoted


class Where(NamedTuple):
    """`[key=value]`: the element of a list that has this value."""

    key: str
    value: str


Path = tuple[str | Where, ...]
"""`a.b`. It starts with a name. Past a list, it gives a list."""
Joined = tuple[Path, ...]
"""`a > b`, the levels of a topic, or `a + b`, the parts of a text."""
Several = tuple[Joined, ...]
"""`a | b`: the values of both."""
Source = tuple[Several, ...]
"""Alternatives. The first that has a value counts."""

_TOKEN = re.compile(r'\s*(?:"([^"]*)"|\[([^=\]]+)=([^\]]*)\]|([.>+|])|([^".>+|\[\]]+))')
_PLAIN = re.compile(r'[^".>+|\[\]]+')


def parse_source(written: str | Sequence[str]) -> Source:
    """May raise TastedriftError. Empty text is no source."""
    return tuple(map(_parse, filter(None, [written] if isinstance(written, str) else written)))


def _parse(text: str) -> Several:
    several: list[list[list[str | Where]]] = [[[]]]
    at, wants_name = 0, True
    while token := _TOKEN.match(text.rstrip(), at):
        in_quotes, key, value, sign, name = token.groups()
        if wants_name == bool(sign or key):
            break
        if sign == "|":
            several.append([[]])
        elif sign in (">", "+"):
            several[-1].append([])
        elif key:
            several[-1][-1].append(Where(key.strip(), value.strip()))
        elif not sign:
            several[-1][-1].append(name.strip() if name else in_quotes)
        at, wants_name = token.end(), bool(sign)
    if wants_name or at < len(text.rstrip()):
        raise TastedriftError(
            f"{quoted(text)} is no place of a field; write it like a.b, and put a name that has "
            'any of . > + | [ ] in "quotes"'
        )
    return tuple(tuple(map(tuple, joined)) for joined in several)


def write_source(source: Source, joint: str) -> list[str]:
    """What `parse_source` reads."""

    def step(one: str | Where) -> str:
        if isinstance(one, Where):
            return f"[{one.key}={one.value}]"
        return f".{one}" if _PLAIN.fullmatch(one) and one == one.strip() else f'."{one}"'

    return [
        " | ".join(joint.join("".join(map(step, path))[1:] for path in joined) for joined in one)
        for one in source
    ]


def paths_in(source: Source) -> Iterator[Path]:
    return (path for several in source for joined in several for path in joined)


def descend(values: list[Any], step: str | Where) -> list[Any]:
    """One step along a path, in a whole column. What leads nowhere becomes None."""
    if isinstance(step, str):
        with suppress(TypeError):
            return list(map(dict.get, values, repeat(step)))
        return [v.get(step) if type(v) is dict else _step(v, step) if v else None for v in values]
    return [_step(v, step) if v else None for v in values]


def _step(value: Any, step: str | Where) -> Any:
    if type(value) is dict and isinstance(step, str):
        return value.get(step)
    if type(value) is not list:
        return None
    if isinstance(step, Where):
        return next((one for one in value if _step(one, step.key) == step.value), None)
    found = [_step(one, step) for one in value]
    return found if found.count(None) < len(found) else None
