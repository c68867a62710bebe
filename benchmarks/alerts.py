"""What the detector costs: CPU for each event of a long-lived user.

python -m benchmarks.alerts
"""

import tempfile
import time
from pathlib import Path

import numpy as np

from tastedrift.demo.users import make_up
from tastedrift.files.catalog import read_catalog
from tastedrift.files.log import read_log
from tastedrift.learning.fit import fit_alerts
from tastedrift.learning.histories import Histories, read_histories
from tastedrift.models.alerts import state
from tastedrift.models.alerts.rehearsal import Lists, rested_evidence
from tastedrift.models.fitted import Model
from tastedrift.models.kernel import blank
from tastedrift.settings import Settings


def microseconds(log: Histories, model: Model) -> float:
    """For an event of a long-lived user, which is the dearest. Counting topics is left out."""
    nodes = log.nodes.copy()
    nodes["vector_row"] = np.arange(len(nodes))
    topics, items = (
        Lists(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32))
        for matrix in (log.topics, log.items)
    )
    order = np.tile(np.arange(len(log.events)), 10)
    arguments = (
        blank(state.STATE),
        state.make_rules(model, 1),
        model.vectors,
        nodes,
        topics,
        items,
    )
    evidence, spent = np.empty(len(order), np.float32), []
    for _ in range(4):
        start = time.process_time()
        rested_evidence(*arguments, order, evidence)
        spent.append(time.process_time() - start)
    return 1e6 * min(spent) / len(order)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        made, settings = make_up(Path(folder), users=200, changing=0, seed=1), Settings()
        log = read_histories(read_log(made.log, settings), read_catalog(made.catalog), settings)
    for name, model in ("no model", Model()), ("fitted", fit_alerts(log, 0)[0]):
        print(f"{name}: {microseconds(log, model):.2f} µs an event")


if __name__ == "__main__":
    main()
