"""The explorer and the report are one page, which gets its data from the API or from itself."""

import json
import zlib
from base64 import b64encode
from hashlib import sha256
from html import escape
from importlib.util import find_spec
from pathlib import Path
from string import Template

from tastedrift.errors import TastedriftError

_FOLDER = Path(__file__).with_name("page")
_SCRIPTS = ("elements.js", "charts.js", "preferences.js")
_VIEWS = ("overview.js", "user.js")


def chart_library() -> Path:
    """Plotly.js, as its Python package ships it. Importing that package would be slow."""
    if not (spec := find_spec("plotly")) or not spec.origin:
        raise TastedriftError("the package plotly is missing; install tastedrift again")
    return Path(spec.origin).parent / "package_data" / "plotly.min.js"


def explorer(app: str, labels: list[str]) -> bytes:
    return _page(app, labels, (*_VIEWS, "live.js", "start.js"), "'self'; connect-src 'self'", {})


def report(title: str, labels: list[str], library: bytes, data: bytes) -> bytes:
    """`library` and `data` are compressed by zlib."""
    scripts = (*_VIEWS, "packed.js", "embedded.js", "start.js")
    return _page(title, labels, scripts, "blob:", {"library": library, "data": data})


def simulation(study: bytes) -> bytes:
    """The page of `tastedrift simulate`, from its JSON."""
    packed = {
        "library": zlib.compress(chart_library().read_bytes(), 1),
        "data": zlib.compress(study),
    }
    return _page("simulation", [], ("packed.js", "simulation.js"), "blob:", packed)


def _page(
    title: str,
    labels: list[str],
    scripts: tuple[str, ...],
    allowed: str,
    embedded: dict[str, bytes],
) -> bytes:
    script = '"use strict";\n' + "\n".join(map(_read, (*_SCRIPTS, *scripts)))
    digest = b64encode(sha256(script.encode()).digest()).decode()
    return (
        Template(_read("page.html"))
        .substitute(
            title=escape(title),
            labels=escape(json.dumps(labels)),
            scripts_allowed=f"'sha256-{digest}' {allowed}",
            style=_read("style.css"),
            script=script,
            embedded="\n".join(
                f'<script type="text/plain" id="{name}">{b64encode(packed).decode()}</script>'
                for name, packed in embedded.items()
            ),
        )
        .encode(errors="replace")  # a file's name may be no text at all
    )


def _read(name: str) -> str:
    return (_FOLDER / name).read_text(encoding="utf-8")
