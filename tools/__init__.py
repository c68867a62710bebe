"""Writes the files that are generated from the code. `make generate` runs it; a test compares."""

from pathlib import Path

ROOT = Path(__file__).parent.parent
