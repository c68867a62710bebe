"""The commands, run as a user runs them."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

COMMAND = [sys.executable, "-m", "tastedrift"]


def environment(settings):
    variables = {k: v for k, v in os.environ.items() if not k.startswith("TASTEDRIFT_")}
    for name, value in settings.items():
        text = json.dumps(value) if isinstance(value, dict | list) else str(value)
        variables[f"TASTEDRIFT_{name.upper()}"] = text
    return variables


def tastedrift(*arguments, check=True, **settings):
    """Settings are passed as variables."""
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        env=environment(settings),
        capture_output=True,
        text=True,
        timeout=280,
    )
    assert not check or done.returncode == 0, done.stderr
    return done


def refusal(*arguments, **settings):
    """The one line with which a command must fail."""
    done = tastedrift(*arguments, check=False, **settings)
    assert done.returncode != 0, done.stdout
    (line,) = [line for line in done.stderr.splitlines() if "Compiling" not in line]
    return line


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@dataclass
class Outputs:
    """In a form in which those of `run` and of the topics can be compared."""

    profiles: dict
    findings: list  # drift events and alerts, sorted by id, without `replayed`
    dead_letters: list

    def __post_init__(self):
        bare = ({k: v for k, v in found.items() if k != "replayed"} for found in self.findings)
        self.findings = sorted(bare, key=lambda found: found["id"])


def run(log, out, *arguments, **settings):
    tastedrift("run", log, "--out", out, *arguments, **settings)
    return Outputs(
        {profile["user_id"]: profile for profile in read_lines(out / "profiles.jsonl")},
        [found for path in out.glob("drift-*.jsonl") for found in read_lines(path)],
        read_lines(out / "dead-letters.jsonl"),
    )


def wait_for(condition, seconds=90, interval=0.1):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s in vain")
        time.sleep(interval)
    return value
