import pytest
from hypothesis import HealthCheck, settings

from deploy.kafka.broker import Broker
from tests.support import data
from tests.support.app import App

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_report_header():
    return f"tastedrift: testing on {data.source()}"


@pytest.fixture(scope="session")
def ratings(tmp_path_factory):
    return data.ratings(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    with Broker(tmp_path_factory.mktemp("kafka")) as started:
        yield started


@pytest.fixture
def app(broker, tmp_path):
    made = App(broker.address, tmp_path)
    yield made
    made.close()
    for worker in made.workers:
        print(worker.log)


@pytest.fixture
def save(tmp_path):
    def write(content, name="log"):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
