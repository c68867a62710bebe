"""Faults on Apache Kafka while a log flows; then nothing may be lost, doubled or wrong."""

import argparse
import sys
import tempfile
from pathlib import Path

from deploy.kafka.broker import Broker
from tests.faults.trial import BROKER_PROPERTIES, Trial
from tests.support import data
from tests.support.choices import choices
from tests.support.texts import fitted_posts

LOGS = {"ratings": data.ratings, "choices": choices, "text": fitted_posts}

parser = argparse.ArgumentParser(prog="python -m tests.faults", description=__doc__)
parser.add_argument("seeds", type=int, nargs="+")
parser.add_argument("--faults", type=int, default=20, help="for each seed (default: 20)")
parser.add_argument("--log", choices=LOGS, default="ratings")
options = parser.parse_args()
sys.stdout.reconfigure(line_buffering=True)
print(f"On {data.source() if options.log != 'choices' else 'generated data'}")

for seed in options.seeds:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with Broker(folder / "kafka", properties=BROKER_PROPERTIES) as broker:
            trial = Trial(broker, folder, LOGS[options.log](folder), seed)
            faults = trial.plan(options.faults)
            try:
                verdict, aborted = trial.run(faults, lambda line: print(f"  {line}"))
            except Exception:
                print(*(worker.log for worker in trial.app.workers[-4:]), sep="\n")
                raise
    print(f"seed {seed}: {len(faults)} faults, 0 hangs, {aborted:,} aborted records, {verdict}")
    if not aborted or not verdict.is_clean:
        sys.exit(1)
