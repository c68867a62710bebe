"""The fault trial: `python -m tests.faults --help`."""
