"""The real worker, which waits before a commit while `<state>.commit` exists, and before it
applies the changelog while `<state>.restore` does. It makes `<state>.waiting` when it waits."""

import sys
import time
from pathlib import Path

from tastedrift.cli import main
from tastedrift.kafka import replica, transaction

STATE = sys.argv[sys.argv.index("--state") + 1]


def held(name, function):
    def wait_then_call(*arguments):
        while Path(f"{STATE}.{name}").exists():
            Path(f"{STATE}.waiting").touch()
            time.sleep(0.02)
        return function(*arguments)

    return wait_then_call


if __name__ == "__main__":
    transaction.Committer.commit = held("commit", transaction.Committer.commit)
    replica._apply_changelog = held("restore", replica._apply_changelog)
    main()
