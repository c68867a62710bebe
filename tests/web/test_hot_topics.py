"""Hot topics and themes on the page."""

import re

from playwright.sync_api import expect

from tests.support import texts
from tests.support.commands import write_lines
from tests.test_text import invoke


def test_the_report_shows_the_burst_and_a_users_themes_and_words(page, tmp_path):
    log = write_lines(tmp_path / "posts.jsonl", texts.posts())
    invoke("run", log, "--fit", "--out", tmp_path, themes="3")
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.get_by_text("rose among all users in 2020-06")).to_be_visible()
    expect(page.locator(".chip", has_text="volcano").first).to_be_visible()
    page.get_by_label("User id").fill("1")
    page.keyboard.press("Enter")
    themes, blend = (page.locator(f".card:has(h2:text-is('{t}'))") for t in ("Themes", "Blend"))
    expect(themes.locator("dt:text-is('Mixed') + dd .chip")).to_have_count(3)
    words = blend.locator("dt:text-is('Long term') + dd .words")
    expect(words).to_contain_text(re.compile(texts.WORDS["Sport"].replace(" ", "|")))
