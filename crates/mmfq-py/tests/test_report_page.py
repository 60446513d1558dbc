"""The report, in a browser and in print."""

from pathlib import Path

import pytest

import mmfq

ROOT = Path(__file__).parents[3]
# A4 with margins of 15 mm, in CSS pixels.
A4_WIDTH = round(180 / 25.4 * 96)

TEXTS_THAT_ARE_CUT_OR_OVERLAP = """[...document.querySelectorAll("svg")].flatMap((svg) => {
  const frame = svg.getBoundingClientRect();
  const texts = [...svg.querySelectorAll("text")].filter((text) => text.textContent);
  const boxes = texts.map((text) => text.getBoundingClientRect());
  const share = (a, b, low, high) => Math.min(a[high], b[high]) - Math.max(a[low], b[low]);
  const overlap = (a, b) => a !== b && share(a, b, "left", "right") > 4 && share(a, b, "top", "bottom") > 4;
  const isCut = (box) => share(box, frame, "left", "right") < box.width - 1 || box.bottom > frame.bottom + 1;
  return texts.filter((_, at) => isCut(boxes[at]) || boxes.some((other) => overlap(boxes[at], other)))
    .map((text) => text.textContent);
})"""


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    quick = {"quick": True, "set": {"episode.slots": 20}}
    return {
        "paper": mmfq.sweep(ROOT / "sweeps/paper.toml", tmp_path_factory.mktemp("paper"), **quick)["report"],
        "awkward": mmfq.sweep(Path(__file__).with_name("awkward.toml"), tmp_path_factory.mktemp("awkward"))["report"],
    }


def test_it_leads_with_a_tally_contents_policies_and_claims_that_open(page, reports):
    report = reports["paper"]
    page.goto(report["page"].as_uri())
    assert page.locator(".caveat").first.inner_text().startswith("Reduced run")
    verdicts = [claim["verdict"] for claim in report["claims"]]
    assert [badge[2:] for badge in page.locator("summary .verdict").all_inner_texts()] == verdicts
    counts = [str(verdicts.count(verdict)) for verdict in ["holds", "does not hold", "cannot tell"]]
    assert page.locator(".verdicts strong").all_inner_texts() == counts
    assert page.locator("nav li").all_inner_texts() == page.locator("body > h2").all_inner_texts()
    assert "Reptile: A variant of mmfq." in page.inner_text(".policies") and "In paper" not in page.inner_text("body")
    page.locator("summary").first.click()
    assert page.locator("details thead").first.inner_text().count("Difference: Reward") == 1
    assert page.locator("details td .unclear").count() == page.locator("details .reason").count() > 0


@pytest.mark.parametrize("name", ["paper", "awkward"])
def test_every_file_has_a_link_and_every_link_a_target(page, reports, name):
    page.goto(reports[name]["page"].as_uri())
    folder = reports[name]["page"].parent
    links = set(page.locator("a").evaluate_all("links => links.map((link) => link.getAttribute('href'))"))
    files = {path.relative_to(folder).as_posix() for path in folder.rglob("*.*") if path.parent.name != "cells"}
    assert {link for link in links if link[0] != "#"} == files - {"report.html", "report.md", "sweep.json"}
    assert all(page.locator(f'[id="{link[1:]}"]').count() == 1 for link in links if link[0] == "#")
    assert all((folder / link).read_bytes().startswith(b"%PDF") for link in links if link.endswith(".pdf"))


@pytest.mark.parametrize("name", ["paper", "awkward"])
def test_it_fits_a_phone_a_laptop_and_a4(page, look, reports, name):
    page.goto(reports[name]["page"].as_uri())
    look(f"report-{name}")
    assert page.evaluate(TEXTS_THAT_ARE_CUT_OR_OVERLAP) == []
    page.locator("details").evaluate_all("all => all.forEach((one) => one.open = true)")
    too_wide = "all => all.filter((one) => one.getBoundingClientRect().right > innerWidth).map((one) => one.innerText)"
    assert page.locator(".scroll").evaluate_all("all => all.every((one) => one.scrollWidth <= one.clientWidth)")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": A4_WIDTH, "height": 1000})
    assert page.locator("table, svg").evaluate_all(too_wide) == []
    page.pdf(path=ROOT / f"target/screenshots/report-{name}.pdf", format="A4")
