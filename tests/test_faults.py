"""The fault trial's short form."""

import pytest

from deploy.kafka.broker import Broker
from tests.faults.trial import BROKER_PROPERTIES, FAULTS, Trial


@pytest.fixture(scope="module")
def own_broker(tmp_path_factory):
    with Broker(tmp_path_factory.mktemp("kafka"), properties=BROKER_PROPERTIES) as started:
        yield started


@pytest.mark.timeout(600)
def test_nothing_is_lost_or_doubled_by_any_fault(own_broker, tmp_path, ratings):
    trial = Trial(own_broker, tmp_path, ratings, seed=2)
    verdict, aborted = trial.run(trial.plan(len(FAULTS)))
    assert aborted > 0
    assert verdict.is_clean, verdict


def test_the_verifier_fails_without_transactions(own_broker, tmp_path, ratings):
    trial = Trial(own_broker, tmp_path, ratings, seed=1, trial_without_transactions=1)
    verdict, aborted = trial.run(["kill:after-outputs"])
    assert aborted == 0
    assert verdict.duplicated > 0
