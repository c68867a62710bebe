import csv
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tastedrift.demo.users import make_up
from tests.support.app import App
from tests.support.commands import Outputs, run, wait_for

ODD_USER = '</script><img src=x onerror="alert(1)"> &amp; a/../b?c=d#e+%41 $script ü'
# A topic cannot hold ">", which divides levels, but a page's own tags would close this one.
ODD_TOPIC = "%{y} &lt;b <img src=x onerror=alert(2) <b"


@dataclass
class Story:
    """A log with planted changes, in which ada-0 and one of their topics have become markup."""

    log: Path
    catalog: Path
    results: Path
    outputs: Outputs

    @property
    def alerts(self):
        found = [found for found in self.outputs.findings if "summary" in found]
        return sorted(found, key=lambda alert: (alert["time"], alert["id"]), reverse=True)


def _rewrite(path, change):
    with path.open(newline="") as file:
        rows = [change(row) for row in csv.reader(file)]
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


@pytest.fixture(scope="package")
def story(tmp_path_factory):
    folder = tmp_path_factory.mktemp("story")
    made = make_up(folder, users=60, changing=30, seed=1)
    topic = made.changes[0].after[0]
    _rewrite(made.log, lambda row: [ODD_USER if row[0] == "ada-0" else row[0], *row[1:]])
    _rewrite(made.catalog, lambda row: [row[0], row[1].replace(topic, ODD_TOPIC)])
    outputs = run(made.log, folder / "results", "--catalog", made.catalog)
    return Story(made.log, made.catalog, folder / "results", outputs)


def replay_through_two_workers(app, story):
    workers = [app.worker(), app.worker()]
    wait_for(lambda: all(w.phases() == {"serving": 1, "standing by": 1} for w in workers))
    app.command("replay", story.log, "--catalog", story.catalog, "--wait")
    rows = sum(profile["events"] for profile in story.outputs.profiles.values())
    wait_for(lambda: sum(w.metric("tastedrift_events_total") for w in workers) == rows)
    return workers


@pytest.fixture(scope="package")
def workers(broker, story, tmp_path_factory):
    """Two, with default settings, that have been through the story. Tests only read them."""
    app = App(broker.address, tmp_path_factory.mktemp("workers"))
    try:
        yield replay_through_two_workers(app, story)
    finally:
        app.close()


@pytest.fixture(scope="package")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "these tests need Chromium; `make programs` installs it"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """With `errors` and `requests`, which gather what it logs and what it asks for."""
    page = browser.new_page()
    page.errors, page.requests = [], []
    page.on("console", lambda message: message.type == "error" and page.errors.append(message.text))
    page.on("pageerror", lambda error: page.errors.append(str(error)))
    page.on("dialog", lambda dialog: page.errors.append(dialog.message))
    page.on("request", lambda request: page.requests.append(request.url))
    yield page
    page.close()
