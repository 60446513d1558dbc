"""The replay viewer, in a browser."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import mmfq

SCREENSHOTS = Path(__file__).parents[3] / "target/screenshots"
ALONE = {"swarm.pairs": 1, "spectrum.channels": 1, "jammers.count": 0, "episode.slots": 300}


@pytest.fixture
def show(page, tmp_path):
    def show(policy, scenario, **arguments):
        mmfq.replay(policy, scenario, tmp_path / "replay.html", **arguments)
        page.goto((tmp_path / "replay.html").as_uri())

    return show


def on_map(page, place):
    """The pixel of the first map at which a script's [east, north] lies."""
    return dict(zip("xy", page.evaluate(f"pixelOf(panels[0].frames.map, {place})"), strict=True))


def colour_at(page, canvas, x, y):
    return page.evaluate(f"[...panels[0].{canvas}.getContext('2d').getImageData({x}, {y}, 1, 1).data.slice(0, 3)]")


def fits_the_window(page):
    return page.evaluate("document.documentElement.scrollHeight <= innerHeight")


def test_it_plays_scrubs_and_follows_within_a_laptops_window(page, show, look, tmp_path):
    show("first-fit", "contested", versus="least-used")
    assert (tmp_path / "replay.html").stat().st_size < 10e6 and fits_the_window(page)
    assert "“contested”" in page.inner_text("h1") and "Reward is throughput − 0.5 × risk." in page.inner_text(".terms")
    assert all(words in page.inner_text(".legend") for words in ["link to its receiver", "0 to 4 or more pairs"])
    page.select_option("#speed", "1")
    page.click("#zoom-fit")
    page.keyboard.press("Space")
    page.wait_for_function("slot === 1")
    page.keyboard.press("Space")
    assert page.inner_text("#play") == "Play"
    page.fill("#scrub", "700")
    assert page.inner_text("#clock") == "70.1 s, slot 701"
    look("replay")

    page.locator(".map").first.click(position=on_map(page, "endsOf(7, slot)[0]"))
    assert [text.split(" on ")[0] for text in page.locator(".status").all_inner_texts()] == ["Pair 7"] * 2
    look("replay-following")
    page.fill("#follow", "")
    scores = mmfq.evaluate("least-used", "contested", episodes=1)
    for name in ["reward", "throughput", "risk"]:
        drawn = page.evaluate(f"panels[1].series.{name}.reduce((sum, value) => sum + value) / size.slots")
        assert drawn == pytest.approx(scores[name], abs=1e-4)


@pytest.mark.parametrize(
    ("changes", "causes"),
    [
        ({"jammers": {"count": 1, "width_channels": 1, "power_w": 1e4}, "propagation.fading": "none"}, ["jamming"]),
        ({"swarm.pairs": 30, "propagation.fading": "none"}, ["another pair"]),
        ({"incumbents": [{"channels": [0], "power_w": 1e4}], "propagation.fading": "none"}, ["an incumbent"]),
        ({"spectrum.noise_dbm": -60}, ["fading"]),
        ({"spectrum.noise_dbm": 0, "propagation.fading": "none"}, ["a weak link"]),
    ],
)
def test_a_failure_is_put_down_to_the_only_thing_that_could_cause_it(page, show, changes, causes):
    show("random", "open-air", set=ALONE | changes)
    labels = page.locator(".legend .label").all_inner_texts()
    assert [label.removeprefix("failed by ") for label in labels if label.startswith("failed")] == causes
    table = mmfq.trace("random", "open-air", set=ALONE | changes)
    first = np.flatnonzero(table["success"] == 0)[0]
    page.fill("#scrub", str(first // changes.get("swarm.pairs", 1)))
    page.fill("#follow", str(table["pair"][first]))
    assert f": failed by {causes[0]}" in page.inner_text(".status")


def test_steps_go_to_the_followed_pairs_failures_and_hops_and_its_cross_is_its_own(page, show):
    changes = {"episode.slots": 300}
    show("least-used", "contested", set=changes)
    table = {name: column[3::100] for name, column in mmfq.trace("least-used", "contested", set=changes).items()}
    assert page.get_by_label("Next failure").is_disabled()
    page.fill("#follow", "3")
    for event, slots in [
        ("hop", np.flatnonzero(np.diff(table["channel"])) + 1),
        ("failure", np.flatnonzero(table["success"][1:] == 0) + 1),
    ]:
        page.fill("#scrub", "0")
        for slot in slots[:3]:
            page.get_by_label(f"Next {event}").click()
            assert page.evaluate("slot") == slot
        page.get_by_label(f"Previous {event}").click()
        assert page.evaluate("slot") == slots[1]
    marked = page.evaluate("panels[0].series.failures.reduce((sum, one) => sum + one.reduce((a, b) => a + b), 0)")
    assert marked == (table["success"] == 0).sum()
    page.fill("#follow", "")
    page.locator(".map").click(position=on_map(page, "endsOf(3, slot)[1]"))
    assert page.input_value("#follow") == "3"


def test_the_follow_box_keeps_what_is_typed(page, show):
    show("random", "paper", set={"episode.slots": 5})
    page.locator("#follow").press_sequentially("0150")
    assert page.input_value("#follow") == "0150" and page.get_attribute("#follow", "aria-invalid") == "true"
    page.keyboard.press("Backspace")
    assert page.input_value("#follow") == "015" and page.inner_text(".status").startswith("Pair 15 ")


def test_a_link_brings_back_the_moment_and_a_still_has_the_legend(page, show):
    show("random", "contested", set={"episode.slots": 200})
    page.fill("#scrub", "120")
    page.fill("#follow", "7")
    page.click("#zoom-in")
    page.locator(".map").hover()
    page.mouse.wheel(0, -100)
    page.wait_for_function("view.zoom > 2 && location.hash === link.hash")
    link, status, where = page.url, page.inner_text(".status"), on_map(page, "[100, 100]")
    page.goto("about:blank")
    page.goto(link)
    assert page.inner_text(".status") == status and on_map(page, "[100, 100]") == pytest.approx(where, abs=2)
    with page.expect_download() as saved:
        page.click("#still")
    SCREENSHOTS.mkdir(exist_ok=True)
    png = Path(shutil.copy(saved.value.path(), SCREENSHOTS / "replay-still.png")).read_bytes()
    title, legend = (page.locator(part).bounding_box() for part in ["h1", ".legend"])
    assert png.startswith(b"\x89PNG") and int.from_bytes(png[20:24]) > 2 * (legend["y"] + legend["height"] - title["y"])
    page.fill("#scrub", "0")
    assert 52 < on_map(page, "endsOf(7, slot)[0]")["x"] < page.locator(".map").bounding_box()["width"]
    page.goto(link.split("#")[0] + "#slot=x&pair=999&view=1,2")
    assert page.inner_text("#clock").endswith("slot 1") and page.evaluate("view.zoom") == 1


def test_jamming_leaves_the_use_of_a_channel_to_be_seen(page, show, look):
    show("random", "contested", set={"swarm.pairs": 5, "spectrum.channels": 3, "jammers.width_channels": 3})
    look("replay-small")
    darkness = {}
    for when in range(40):
        x, y = page.evaluate(f"(frame => [frame.x({when + 0.5} * size.slotS), frame.y(1)])(panels[0].frames.waterfall)")
        darkness[page.evaluate(f"panels[0].play.users[{3 * when + 1}]")] = 765 - sum(colour_at(page, "waterfall", x, y))
    assert len(darkness) >= 4 and min(np.diff([darkness[n_pairs] for n_pairs in sorted(darkness)])) > 40


def test_jammers_stand_out_in_a_crowd(page, show, look):
    show("random", "contested", set={"swarm.pairs": 900, "episode.slots": 50})
    look("replay-crowd")
    for jammer in range(2):
        assert colour_at(page, "map", **on_map(page, f"othersAt(slot)[{jammer}].place")) == [255, 230, 0]


def test_a_tall_area_fills_the_map_and_a_listener_outside_it_is_drawn_there(page, show, look):
    listeners = [{"x_m": 50, "y_m": 2400}, {"x_m": 30_000, "y_m": 500}]
    show("random", "open-air", set={"area": {"width_m": 100, "depth_m": 2000}, "listeners": listeners})
    look("replay-tall")
    near, far, listener = (on_map(page, place) for place in ["[0, 0]", "[100, 2000]", "[50, 2400]"])
    assert far["x"] - near["x"] > 400 and far["y"] - near["y"] > 100 and fits_the_window(page)
    assert listener["x"] - far["x"] > 50 and colour_at(page, "map", **listener) == [255, 255, 255]


def test_throughput_is_not_clipped(page, show):
    changes = ALONE | {"spectrum": {"noise_dbm": -34, "decoding_threshold_db": -30}}
    show("random", "open-air", set=changes)
    highest = mmfq.trace("random", "open-air", set=changes)["throughput"].max()
    assert highest > 2.2 and page.evaluate("Math.max(...panels[0].series.throughput)") == pytest.approx(
        highest, rel=1e-4
    )


def test_it_shows_the_smallest_world_under_any_name(page, show):
    policy = type("</script><b>&", (), {"act": lambda self, observation, rng: observation.channel})()
    show(policy, "paper", set=ALONE | {"episode.slots": 1, "listeners": []})
    page.click("#play")
    assert page.inner_text("h2").startswith("</script><b>&") and page.inner_text(".status").startswith("0 of 1")
    assert "incumbent" not in page.inner_text(".legend") and "idle" not in page.inner_text(".legend")


def test_it_shows_idling_queues_levels_and_incumbents(page, show, look):
    changes = {"swarm.power_levels_db": [0, -10], "incumbents": [{"channels": [3, 4, 5], "x_m": 100}]}
    changes |= {"episode.slots": 400}
    show("random", "bursty", versus="planner", set=changes)
    table = {name: column.reshape(400, 40) for name, column in mmfq.trace("random", "bursty", set=changes).items()}
    slot, pair = (int(at[-1]) for at in table["collided"].nonzero())
    page.fill("#scrub", str(slot))
    sent, decoded = (int(table[name][slot].sum()) for name in ["sent", "success"])
    assert page.inner_text(".status").startswith(f"{sent - decoded} of {sent} links failed, {40 - sent} idle")
    assert all(words in page.inner_text(".legend") for words in ["incumbent", "idle", "power, from 0 to -10 dB"])
    look("replay-parts")
    assert fits_the_window(page)
    page.fill("#follow", str(pair))
    queued = int(table["queued"][slot, pair])
    assert f", power 0 dB, collided with an incumbent, {queued} packets queued" in page.inner_text(".status")
