"""Markdown tables, and the signs in which targets are written."""

import operator

HOLDS = {"≥": operator.ge, ">": operator.gt, "≤": operator.le, "<": operator.lt}


def markdown(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def judged(value: float, sign: str, target: float, form: str = ".2f") -> list[str]:
    """The cells "Measured", "Target" and "Met"."""
    return [
        format(value, form),
        f"{sign} {target:,}",
        "yes" if HOLDS[sign](value, target) else "no",
    ]
