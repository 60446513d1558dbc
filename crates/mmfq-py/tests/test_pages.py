"""Drives the replay viewer and the report in headless Chromium. Screenshots go to target/screenshots."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

import mmfq

ROOT = Path(__file__).parents[3]
CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
pytestmark = pytest.mark.skipif(not CHROMIUM and "CI" not in os.environ, reason="Chromium is not on the PATH")


@pytest.fixture
def page():
    faults = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET).new_page(offline=True)
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))
        yield page
    assert faults == []


def look(page, name):
    for width, shape in [(400, "narrow"), (1300, "wide")]:
        page.set_viewport_size({"width": width, "height": 900})
        page.screenshot(path=ROOT / f"target/screenshots/{name}-{shape}.png", full_page=True)
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_the_viewer_plays_scrubs_and_follows(page, tmp_path):
    out = tmp_path / "replay.html"
    mmfq.replay("first-fit", "contested", out, versus="least-used")
    assert out.stat().st_size < 10e6
    page.goto(out.as_uri())
    page.click("#play")
    page.wait_for_function("slot > 2")
    page.click("#play")
    assert page.evaluate("playingSince") is None
    page.fill("#scrub", "700")
    assert page.inner_text("#clock") == "70.1 s, slot 701"
    look(page, "replay")

    where = page.evaluate("(([x, y]) => ({x: panels[0].frames.map.x(x), y: panels[0].frames.map.y(y)}))(placeOf(7))")
    page.locator(".map").first.click(position=where)
    assert [text.split(" on ")[0] for text in page.locator(".status").all_inner_texts()] == ["Pair 7"] * 2
    look(page, "replay-following")
    page.fill("#follow", "")
    drawn = page.evaluate("panels[1].series.risk.reduce((sum, risk) => sum + risk) / size.slots")
    assert drawn == pytest.approx(mmfq.evaluate("least-used", "contested", episodes=1)["risk"], abs=0.002)


def test_the_viewer_shows_the_smallest_world_under_any_name(page, tmp_path):
    policy = type("</script><b>&", (), {"act": lambda self, observation, rng: observation.channel})()
    changes = {"swarm.pairs": 1, "spectrum.channels": 1, "episode.slots": 1, "jammers.count": 0, "listeners": []}
    mmfq.replay(policy, "paper", tmp_path / "replay.html", set=changes)
    page.goto((tmp_path / "replay.html").as_uri())
    page.click("#play")
    assert page.inner_text("h2").startswith("</script><b>&") and page.inner_text(".status").startswith("0 of 1")
    assert "incumbent" not in page.inner_text(".legend") and "idle" not in page.inner_text(".legend")


def test_the_viewer_shows_idling_queues_levels_and_incumbents(page, tmp_path):
    changes = {"swarm.power_levels_db": [0, -10], "incumbents": [{"channels": [3, 4, 5], "x_m": 100}]}
    changes |= {"episode.slots": 400}
    mmfq.replay("random", "bursty", tmp_path / "replay.html", versus="planner", set=changes)
    table = {name: column.reshape(400, 40) for name, column in mmfq.trace("random", "bursty", set=changes).items()}
    slot, pair = (int(at[-1]) for at in table["collided"].nonzero())
    page.goto((tmp_path / "replay.html").as_uri())
    page.fill("#scrub", str(slot))
    sent, decoded = (int(table[name][slot].sum()) for name in ["sent", "success"])
    assert page.inner_text(".status").startswith(f"{sent - decoded} of {sent} links failed, {40 - sent} idle")
    assert "incumbent" in page.inner_text(".legend")
    look(page, "replay-parts")
    page.fill("#follow", str(pair))
    queued = int(table["queued"][slot, pair])
    assert f" at 0 dB, collided with an incumbent, {queued} packets queued" in page.inner_text(".status")


def test_the_report_leads_with_claims_that_open(page, tmp_path):
    report = mmfq.sweep(ROOT / "sweeps/paper.toml", tmp_path, quick=True, set={"episode.slots": 20})["report"]
    page.goto(report["page"].as_uri())
    assert page.locator(".caveat").first.inner_text().startswith("Reduced run")
    badges = page.locator("summary .verdict").all_inner_texts()
    assert [badge[2:] for badge in badges] == [claim["verdict"] for claim in report["claims"]]
    page.locator("summary").first.click()
    assert page.locator("details table").first.is_visible()
    look(page, "report")
