"""Holds what a `read_committed` subscriber sees against what `run` makes of the same log."""

from collections import Counter
from dataclasses import dataclass


@dataclass
class Verdict:
    lost: int
    duplicated: int
    wrong: int  # findings that `run` does not make, or makes differently
    wrong_profiles: int
    dead_letters: int

    @property
    def is_clean(self):
        return not any(vars(self).values())


def verify(seen, expected):
    times_seen = Counter(found["id"] for found in seen.findings)
    wanted = {found["id"]: found for found in expected.findings}
    users = seen.profiles.keys() | expected.profiles.keys()
    return Verdict(
        lost=len(wanted.keys() - times_seen.keys()),
        duplicated=times_seen.total() - len(times_seen),
        wrong=sum(wanted.get(found["id"]) != found for found in seen.findings),
        wrong_profiles=sum(_settled(seen, user) != _settled(expected, user) for user in users),
        dead_letters=len(seen.dead_letters),
    )


def _settled(outputs, user):
    """The profile without the two fields that hot topics enter, since they depend on timing."""
    profile = outputs.profiles.get(user)
    if profile and "themes" in profile:
        return profile | {"themes": profile["themes"] | {"mix": None, "interests": None}}
    return profile


def aborted_records(app):
    """How many records were written to the outputs and the changelog, and never committed."""
    return sum(
        len(app.read(topic, "read_uncommitted")) - len(app.read(topic))
        for topic in ("drift-events", "drift-alerts", "state-changelog")
    )
