// One policy's part of the page: its views, its line of status, and what a pointer does on them.

/** A press that moves farther than this drags the map, and picks no pair. */
const CLICK_PIXELS = 4;

class Panel {
  constructor(section) {
    this.play = new Play(section.dataset);
    this.ofSwarm = this.play.seriesOf([...Array(size.pairs).keys()]);
    this.series = this.ofSwarm;
    this.frames = {};
    for (const part of ["map", "status", "waterfall", "timeline", "chart"]) this[part] = section.querySelector(`.${part}`);
    this.steps = [...section.querySelectorAll(".steps button")];
    for (const button of this.steps) button.addEventListener("click", () => goTo(this.nextEvent(button.dataset) ?? slot));
    for (const part of ["waterfall", "timeline", "chart"]) {
      this[part].addEventListener("click", (event) => {
        const [timeS] = this.frames[part].valuesAt([event.offsetX, event.offsetY]);
        goTo(Math.floor(timeS / size.slotS));
      });
    }
    this.listenOnMap();
  }

  listenOnMap() {
    const pixelOfEvent = (event) => [event.offsetX, event.offsetY];
    const placeOfEvent = (event) => this.frames.map.valuesAt(pixelOfEvent(event));
    let press = null;
    this.map.addEventListener("pointerdown", (event) => {
      press = { pixel: pixelOfEvent(event), place: placeOfEvent(event), isDrag: false };
      this.map.setPointerCapture(event.pointerId);
    });
    this.map.addEventListener("pointermove", (event) => {
      if (!press || !event.buttons) return;
      press.isDrag ||= Math.hypot(event.offsetX - press.pixel[0], event.offsetY - press.pixel[1]) > CLICK_PIXELS;
      if (!press.isDrag) return;
      const under = placeOfEvent(event);
      setView(view.centre.map((centre, axis) => centre + press.place[axis] - under[axis]), view.zoom);
      draw();
    });
    this.map.addEventListener("click", (event) => {
      if (!press?.isDrag) followFromPage(pairNear(this.frames.map, this.play, pixelOfEvent(event)));
      press = null;
    });
    this.map.addEventListener("wheel", (event) => {
      // With nothing to zoom out of, the wheel scrolls the page.
      if (view.zoom === 1 && event.deltaY >= 0) return;
      event.preventDefault();
      zoomBy(2 ** -Math.min(Math.max(event.deltaY / 200, -0.5), 0.5), placeOfEvent(event));
      draw();
    });
  }

  follow() {
    this.series = followed === null ? this.ofSwarm : this.play.seriesOf([followed]);
  }

  /** The slot of the followed pair's nearest failure or hop in a direction; null if there is none. */
  nextEvent({ event, direction }) {
    if (followed === null) return null;
    for (let when = slot + +direction; when >= 0 && when < size.slots; when += +direction) {
      const { cause, hasHopped } = this.play.stateOf(followed, when);
      if (event === "hop" ? hasHopped : cause >= 0) return when;
    }
    return null;
  }

  describeSwarm() {
    const count = (shares) => Math.round(shares[slot] * size.pairs);
    const failures = this.series.failures.map(count);
    const nIdle = count(this.series.idle);
    const nFailed = failures.reduce((sum, part) => sum + part);
    const causes = CAUSES.flatMap((words, cause) => (failures[cause] ? [`${failures[cause]} by ${words}`] : []));
    const idle = size.canIdle ? `, ${nIdle} idle` : "";
    return `${nFailed} of ${size.pairs - nIdle} links failed${idle}${nFailed ? ` (${causes.join(", ")})` : ""}`;
  }

  /** What became of the followed pair in this slot, with its power, its queue and any collision with an incumbent. */
  describeFollowed() {
    const { channel, lastChannel, isIdle, hasHopped, cause, isInAFade, level, queued } = this.play.stateOf(followed, slot);
    const words = [isIdle ? "idle" : cause < 0 ? "decoded" : `failed by ${CAUSES[cause]}${isInAFade ? " in a fade" : ""}`];
    if (!isIdle && this.play.levels.length) words.push(`power ${size.levelsDb[level]} dB`);
    if (!isIdle && this.play.occupied[slot * size.channels + channel]) words.push("collided with an incumbent");
    if (queued !== undefined) words.push(`${queued} packets queued afterwards`);
    const hop = hasHopped ? `, after a hop from ${lastChannel}` : "";
    return `Pair ${followed} on channel ${channel}${hop}: ${words.join(", ")}`;
  }

  /** Text comes before any drawing, since its length may move the canvases. */
  write() {
    const scores = Object.keys(SCORE_COLOURS).map((name) => `${name} ${this.series[name][slot].toFixed(2)}`);
    const state = followed === null ? this.describeSwarm() : this.describeFollowed();
    this.status.textContent = `${state}; ${scores.join(", ").replaceAll("-0.00", "0.00")}`;
    for (const button of this.steps) button.disabled = this.nextEvent(button.dataset) === null;
  }

  draw(allSeries) {
    this.frames = {
      map: drawMap(this.map, this.play),
      waterfall: drawWaterfall(this.waterfall, this.play),
      timeline: drawTimeline(this.timeline, this.series),
      chart: drawChart(this.chart, this.series, allSeries),
    };
  }
}
