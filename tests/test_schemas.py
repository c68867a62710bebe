"""The generated files are current, and real outputs fit the schemas."""

import json

import pytest
import yaml
from jsonschema import Draft7Validator

from tastedrift.demo.users import make_up
from tests.support.commands import read_lines, tastedrift
from tools import ROOT
from tools.generate import all_files


def validator(name):
    schema = json.loads((ROOT / f"schemas/{name}.json").read_text())
    Draft7Validator.check_schema(schema)
    for definition in schema["definitions"].values():  # so that no field goes undeclared either
        definition.setdefault("additionalProperties", False)
    return Draft7Validator(schema)


def test_generated_files_are_current():
    stale = [path for path, text in all_files().items() if (ROOT / path).read_text("utf-8") != text]
    assert not stale, "run `make generate`"


def test_real_outputs_fit_their_schemas(tmp_path):
    made = make_up(tmp_path, users=8, changing=4, seed=1)
    with made.log.open("a") as log:
        log.write("u,2024-05-01,nowhere,3\nu,never,jazz-1,3\n")
    tastedrift("run", made.log, "--catalog", made.catalog, "--out", tmp_path, horizons=[1, 3])
    for name in ("profile", "drift-event", "drift-alert", "dead-letter"):
        records, check = read_lines(tmp_path / f"{name}s.jsonl"), validator(name)
        assert records
        for record in records:
            check.validate(record)
        assert not check.is_valid(dict(list(records[0].items())[1:]))


def test_real_inputs_fit_their_schemas(ratings):
    for name, records in (("interaction", ratings.interactions()), ("item", ratings.items())):
        check = validator(name)
        for record in records[::100]:
            check.validate(record)
        assert not check.is_valid({"topics": ["Drama"]})


@pytest.mark.parametrize("topic", ["interactions", "items", "drift-alerts", "profile-updates"])
def test_asyncapi_names_each_topics_schema(topic):
    channel = yaml.safe_load((ROOT / "schemas/asyncapi.yaml").read_text())["channels"][topic]
    (message,) = channel["messages"].values()
    assert (ROOT / "schemas" / message["payload"]["$ref"]).is_file()
