"""The explorer and the report, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.support.commands import tastedrift, write_lines
from tests.web.asking import url_of
from tests.web.conftest import ODD_TOPIC, ODD_USER

expect.set_options(timeout=30_000)


@pytest.fixture(params=["report", "explorer"])
def address(request, story):
    if request.param == "report":
        return (story.results / "report.html").as_uri()
    return url_of(request.getfixturevalue("workers")[0])


def search(page, user):
    page.get_by_label("User id").fill(user)
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_contain_text(user)


def outside(page, address):
    return [url for url in page.requests if not url.startswith((address, "blob:", "data:"))]


def test_from_the_headline_to_an_alert_and_a_search(page, address, story):
    page.goto(address)
    changed = len({alert["user_id"] for alert in story.alerts})
    expect(page.locator("h1")).to_have_text(f"{changed} of 60 users changed their taste")
    expect(page.locator(".chart .point")).to_have_count(len({a["since"][:7] for a in story.alerts}))
    page.get_by_role("button", name="Show more").click()
    expect(page.locator(".alerts li")).to_have_count(len(story.alerts))

    alert = story.alerts[3]
    page.locator(".alerts a").nth(3).click()
    expect(page.locator(".summary")).to_have_text(alert["summary"])
    expect(page.locator(".moves li")).to_have_count(len(alert["rising"] + alert["falling"]))
    expect(page.locator(".chart .annotation")).to_contain_text(["began", "alert"])
    page.get_by_label("Within").select_option(index=1)
    expect(page.locator(".legend li")).to_have_count(3)

    search(page, "jon-59")
    profile = story.outputs.profiles["jon-59"]
    top_level = page.locator(".tree > ul > li > details > summary .count").all_inner_texts()
    assert sum(map(int, top_level)) == profile["events"]
    lifecycle = page.locator(".card", has_text="Lifecycle").locator(".chip").all_inner_texts()
    assert sorted(lifecycle) == sorted(profile["lifecycle"])
    assert page.errors == [] and outside(page, address) == []

    search(page, "nobody")
    expect(page.locator("main")).to_contain_text("no user with exactly this id")
    page.go_back()
    expect(page.locator("h1")).to_have_text("jon-59")


def test_markup_stays_text_in_the_dark_on_a_phone(page, address):
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(address)

    def check():
        expect(page.locator(".chart .point").first).to_be_visible()
        expect(page.locator("main")).to_contain_text(ODD_TOPIC)
        assert page.locator("img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 360

    check()
    search(page, ODD_USER)
    check()
    series = page.locator(".legend li").all_inner_texts().index(ODD_TOPIC)
    page.locator(".chart .trace").nth(series).locator(".point").nth(16).hover(force=True)
    expect(page.locator(".hovertext")).to_contain_text(ODD_TOPIC)
    assert page.errors == [] and outside(page, address) == []


@pytest.mark.parametrize("period", ["transaction", "day"])
def test_a_report_with_no_alerts_and_a_user_with_no_topics(page, period, tmp_path):
    log = [{"user_id": "__proto__", "time": day * 86_400, "topics": ["A"]} for day in range(1, 50)]
    log.append({"user_id": "quiet", "time": 86_400, "topics": []})
    tastedrift(
        "run", write_lines(tmp_path / "<b>.jsonl", log), "--out", tmp_path / "out", period=period
    )
    page.goto((tmp_path / "out/report.html").as_uri())
    expect(page.locator("h1")).to_have_text("No lasting change of taste among 2 users")
    expect(page.locator(".subject")).to_have_text("<b>.jsonl")
    search(page, "__proto__")
    expect(page.locator(".chart .point").first).to_be_visible()
    search(page, "quiet")
    expect(page.locator("main")).to_contain_text("None of this user's events had a topic")
    assert page.errors == []
