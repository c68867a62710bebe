"""One seed of the trial: faults, one after another, while a log flows."""

import random
import resource
import shutil
import signal
import sys
import time
from functools import partial
from pathlib import Path

from tests.faults.flow import HANG_SECONDS, Flow
from tests.faults.verifier import aborted_records, verify
from tests.support.app import App
from tests.support.commands import run, wait_for, write_lines

COMMIT_STEPS = (
    "before-begin",
    "after-outputs",
    "inside-changelog",
    "before-commit",
    "during-commit",
    "before-disk",
    "after-disk",
)
FAULTS = (
    *(f"kill:{step}" for step in COMMIT_STEPS),
    "freeze",
    "scale",
    "empty_folder",
    "stale_folder",
    "corrupt_folder",
    "restart_broker",
    "out_of_space",
)
BROKER_PROPERTIES = {"group.min.session.timeout.ms": "1000"}
_RIGGED = [sys.executable, "-m", "tests.faults.rigged_worker"]


class Trial:
    """Even seeds key the log as librdkafka does by default, so that most records must be moved."""

    def __init__(self, broker, folder, ratings, seed, **settings):
        self._broker, self._folder, self._ratings = broker, folder, ratings
        self._random = random.Random(seed)
        self._partitioner = "murmur2_random" if seed % 2 else "consistent_random"
        # A short session only saves time. No source may count as idle while a fault holds it up.
        quick = {"partitions": 4, "session_timeout": "3s", "source_idle_after": "1h"}
        self._model = {"model": ratings.model} if hasattr(ratings, "model") else {}
        self.app = App(broker.address, folder, **(quick | self._model | settings))
        self._stale = folder / f"{self.app.name}-stale"

    def plan(self, count):
        """Every kind of fault at least once."""
        faults = [*FAULTS, *self._random.choices(FAULTS, k=count - len(FAULTS))]
        return self._random.sample(faults, len(faults))

    def run(self, faults, report=print):
        """Returns the verdict and the number of aborted records. A hang raises TimeoutError."""
        *records, last = self._ratings.interactions()
        try:
            self._start().ready()
            self.app.send(self._ratings.items(), "items", key="item_id")
            self._flow = Flow(self.app, records, self._partitioner)
            try:
                self._endure(faults, report)
            finally:
                self._flow.close()
            # As `run` does, end by moving every partition's time to the last event.
            assert self._worker.stop() == 0, self._worker.log
            self._start(self._worker.state, source_idle_after=0).ready()
            self.app.command("replay", write_lines(self._folder / "last.jsonl", [last]), "--wait")
        finally:
            self.app.close()
        catalog = ("--catalog", self._ratings.catalog) if self._ratings.catalog else ()
        expected = run(self._ratings.log, self._folder / "run", *catalog, **self._model)
        return verify(self.app.outputs(), expected), aborted_records(self.app)

    def _endure(self, faults, report):
        self._flow.surge_to(0.1)
        self._flow.wait_until_counted()
        assert self._worker.stop() == 0, self._worker.log
        shutil.copytree(self._worker.state, self._stale)
        self._start(self._worker.state)
        for number, fault in enumerate(faults):
            self._flow.wait_until_counted()
            self._flow.surge_to(0.1 + 0.6 * (number + 1) / len(faults))
            name, *arguments = fault.split(":")
            began = time.monotonic()
            getattr(self, name)(*arguments)
            self._flow.wait_until_counted()
            report(f"{fault:<22} caught up after {time.monotonic() - began:4.1f} s")
        self._flow.surge_to(1)
        self._flow.wait_until_counted()

    def kill(self, step):
        self._trap(step, "SIGKILL")
        assert self._worker.process.wait(HANG_SECONDS) == -signal.SIGKILL, self._worker.log
        self._start(self._worker.state)

    def freeze(self):
        """The worker wakes in the middle of a commit, in a partition that it has lost."""
        frozen = self._worker
        self._trap(self._random.choice(COMMIT_STEPS), "SIGSTOP")
        status = Path(f"/proc/{frozen.process.pid}/status")
        wait_for(lambda: "T (stopped)" in status.read_text(), HANG_SECONDS)
        self._start().ready()
        self._flow.wait_until_counted()
        frozen.process.send_signal(signal.SIGCONT)
        self._wait_for_shares([frozen, self._worker])
        self._keep_one([frozen, self._worker])

    def scale(self):
        workers = [self._worker, self._start(), self._start()]
        self._wait_for_shares(workers)
        self._keep_one(workers)

    def empty_folder(self):
        self._restart_on(shutil.rmtree)

    def stale_folder(self):
        self._restart_on(shutil.rmtree, partial(shutil.copytree, self._stale))

    def corrupt_folder(self):
        self._restart_on(self._damage)

    def restart_broker(self):
        self._broker.stop(cleanly=self._random.random() < 0.5)
        self._broker.start()

    def out_of_space(self):
        worker = self._worker
        limit = len(worker.log.encode()) + 2_000  # room for its last words, not for a table file
        resource.prlimit(worker.process.pid, resource.RLIMIT_FSIZE, (limit, limit))
        assert worker.process.wait(HANG_SECONDS) == 1, worker.log
        assert "File too large" in worker.log.splitlines()[-1], worker.log
        self._start(worker.state)

    def _start(self, state=None, **settings):
        root = {"cwd": Path(__file__).parents[2]}
        self._worker = self.app.worker(state, _RIGGED, root, **settings)
        return self._worker

    def _trap(self, step, signal_name):
        Path(f"{self._worker.state}.trap").write_text(f"{step} {signal_name}")

    def _wait_for_shares(self, workers):
        def shared():
            serving = [worker.phases()["serving"] for worker in workers]
            return sum(serving) == self.app.settings["partitions"] and sum(map(bool, serving)) > 1

        wait_for(lambda: all(worker.get("/ready")[0] == 200 for worker in workers) and shared())
        self._flow.wait_until_counted()

    def _keep_one(self, workers):
        self._worker, *others = self._random.sample(workers, len(workers))
        for worker in others:
            assert worker.stop() == 0, worker.log

    def _restart_on(self, *changes):
        assert self._worker.stop() == 0, self._worker.log
        for change in changes:
            change(self._worker.state)
        self._start(self._worker.state)

    def _damage(self, folder):
        for partition in sorted(folder.glob("*/partition-*")):
            pattern = self._random.choice(["*.sst", "*.sst", "MANIFEST-*", "CURRENT", "*"])
            how = self._random.choice(["overwrite", "overwrite", "cut", "delete"])
            for path in sorted(partition.glob(pattern)):
                content = bytearray(path.read_bytes())
                start = self._random.randrange(len(content) // 2 + 1)
                content[start : start + 64] = self._random.randbytes(64)
                path.write_bytes(content[:start] if how == "cut" else content)
                if how == "delete":
                    path.unlink()
