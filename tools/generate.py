"""Writes every generated file."""

from tools import ROOT, dashboards, metrics_page, schemas, settings_page


def all_files() -> dict[str, str]:
    """Their text, by path from the repository's root."""
    makers = (dashboards, metrics_page, schemas, settings_page)
    return {path: text for maker in makers for path, text in maker.generate().items()}


if __name__ == "__main__":
    for path, text in all_files().items():
        (ROOT / path).write_text(text, encoding="utf-8")
