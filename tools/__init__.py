"""Writes the files that are generated from the code. `make generate` runs it; a test compares."""
