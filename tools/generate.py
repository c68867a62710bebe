"""Every generated file. Each other module of this package has a `generate`, which gives its own."""

import pkgutil
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).parent.parent


def all_files() -> dict[str, str]:
    """Their text, by path from the repository's root."""
    names = {module.name for module in pkgutil.iter_modules([ROOT / "tools"])} - {"generate"}
    modules = [import_module(f"tools.{name}") for name in sorted(names)]
    return {path: text for module in modules for path, text in module.generate().items()}


if __name__ == "__main__":
    for path, text in all_files().items():
        (ROOT / path).parent.mkdir(parents=True, exist_ok=True)
        (ROOT / path).write_text(text, encoding="utf-8")
