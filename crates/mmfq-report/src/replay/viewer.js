"use strict";
const size = JSON.parse(document.body.dataset.sizes);
const [play, scrub, clock, speed, follow] = ["play", "scrub", "clock", "speed", "follow"].map((id) => document.getElementById(id));
const WARM = "#d55e00", COOL = "#0072b2", LICENSED = "#a8437b", INK = "#1a1a1a";
const RAMP = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [216, 199, 0]];
const WINDOW_SLOTS = Math.min(160, size.slots);
const MARGIN = { left: 46, right: 10, top: 8, bottom: 34 };

function decode(text) {
  const chars = atob(text), bytes = new Uint8Array(chars.length);
  for (let at = 0; at < chars.length; at++) bytes[at] = chars.charCodeAt(at);
  return bytes;
}

const flights = new Uint16Array(decode(document.body.dataset.pairs).buffer);
const others = new Float32Array(decode(document.body.dataset.others).buffer);
let slot = 0, followed = null, playingSince = null;

function channelColour(channel) {
  const place = (channel / Math.max(size.channels - 1, 1)) * (RAMP.length - 1), below = Math.min(Math.floor(place), RAMP.length - 2);
  return `rgb(${RAMP[below].map((low, k) => Math.round(low + (RAMP[below + 1][k] - low) * (place - below)))})`;
}

/** The x and y in metres of a pair's transmitter and receiver. */
function placeOf(pair) {
  const at = 4 * (slot * size.pairs + pair);
  return [0, 1, 2, 3].map((k) => (flights[at + k] / 65535) * (k % 2 ? size.depthM : size.widthM));
}

function ticks([low, high], count, least) {
  const rough = (high - low) / count, decade = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(least, decade * [1, 2, 5, 10].find((factor) => factor * decade >= rough)), found = [];
  for (let at = Math.ceil(low / step); at * step <= high + step / 1e6; at++) found.push(+(at * step).toPrecision(10));
  return found;
}

/** Clears a canvas, draws its axes, and returns its pen with the maps between values and pixels. */
function axes(canvas, xs, ys, xLabel, yLabel, { sameScale = false, leastYStep = 0 } = {}) {
  const ratio = window.devicePixelRatio || 1, pen = canvas.getContext("2d");
  let width = canvas.clientWidth, height = canvas.clientHeight;
  [canvas.width, canvas.height] = [width * ratio, height * ratio];
  pen.scale(ratio, ratio);
  [width, height] = [width - MARGIN.left - MARGIN.right, height - MARGIN.top - MARGIN.bottom];
  if (sameScale) {
    const scale = Math.min(width / (xs[1] - xs[0]), height / (ys[1] - ys[0]));
    [width, height] = [scale * (xs[1] - xs[0]), scale * (ys[1] - ys[0])];
  }
  const x = (value) => MARGIN.left + ((value - xs[0]) / (xs[1] - xs[0])) * width;
  const y = (value) => MARGIN.top + ((ys[1] - value) / (ys[1] - ys[0])) * height;
  Object.assign(pen, { font: "11px system-ui, sans-serif", fillStyle: "#555", strokeStyle: "#bbb", textAlign: "center", textBaseline: "middle" });
  pen.strokeRect(MARGIN.left, MARGIN.top, width, height);
  for (const value of ticks(xs, Math.max(width / 70, 1), 0)) pen.fillText(value, x(value), MARGIN.top + height + 10);
  for (const value of ticks(ys, Math.max(height / 30, 1), leastYStep)) pen.fillText(value, MARGIN.left - 15, y(value));
  pen.fillText(xLabel, MARGIN.left + width / 2, MARGIN.top + height + 25);
  pen.rotate(-Math.PI / 2);
  pen.fillText(yLabel, -MARGIN.top - height / 2, 8);
  pen.rotate(Math.PI / 2);
  return { pen, x, y, width, height, xAt: (pixel) => xs[0] + ((pixel - MARGIN.left) / width) * (xs[1] - xs[0]) };
}

function stroke(pen, colour, width, points) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width });
  pen.beginPath();
  for (const point of points) pen.lineTo(...point);
  pen.stroke();
}

/** One policy's column. */
class Panel {
  constructor(section) {
    this.bytes = decode(section.dataset.pairs);
    this.jamming = decode(section.dataset.jamming);
    this.occupied = decode(section.dataset.occupied);
    this.levels = decode(section.dataset.levels);
    this.queues = new Uint32Array(decode(section.dataset.queues).buffer);
    for (const part of ["map", "status", "waterfall", "chart"]) this[part] = section.querySelector(`.${part}`);
    this.frames = {};
    this.map.addEventListener("click", (event) => setFollowed(this.pairNear(event.offsetX, event.offsetY)));
    for (const part of ["waterfall", "chart"]) {
      this[part].addEventListener("click", (event) => goTo(Math.floor(this.frames[part].xAt(event.offsetX) / size.slotS)));
    }
  }

  stateOf(pair, when = slot) {
    const at = 4 * (when * size.pairs + pair), bytes = this.bytes;
    return {
      channel: bytes[at] | ((bytes[at + 1] & 63) << 8),
      idle: (bytes[at + 1] & 64) > 0,
      failed: bytes[at + 1] > 127,
      throughput: (bytes[at + 2] / 255) * size.topThroughput,
      risk: bytes[at + 3] / 255,
    };
  }

  /** What became of a pair in this slot, with its power, its queue and any collision with an incumbent. */
  describe(pair) {
    const { channel, idle, failed } = this.stateOf(pair), at = slot * size.pairs + pair;
    const words = [idle ? "idle" : failed ? "failed" : "decoded"];
    if (!idle && this.levels.length) words[0] += ` at ${size.levelsDb[this.levels[at]]} dB`;
    if (!idle && this.occupied[slot * size.channels + channel]) words.push("collided with an incumbent");
    if (this.queues.length) words.push(`${this.queues[at]} packets queued`);
    return `Pair ${pair} on channel ${channel}: ${words.join(", ")}`;
  }

  pairNear(left, top) {
    let nearest = null, least = 14;
    for (let pair = 0; pair < size.pairs; pair++) {
      const [east, north] = placeOf(pair), distance = Math.hypot(this.frames.map.x(east) - left, this.frames.map.y(north) - top);
      if (distance < least) [nearest, least] = [pair, distance];
    }
    return nearest;
  }

  /** Throughput and risk in each slot, of the followed pair or as the swarm's mean. */
  measure() {
    const pairs = followed === null ? [...Array(size.pairs).keys()] : [followed];
    const mean = (key, when) => pairs.reduce((sum, pair) => sum + this.stateOf(pair, when)[key], 0) / pairs.length;
    this.series = Object.fromEntries(["throughput", "risk"].map((key) => [key, Float32Array.from({ length: size.slots }, (_, when) => mean(key, when))]));
  }

  drawMap() {
    const { pen, x, y } = (this.frames.map = axes(this.map, [0, size.widthM], [0, size.depthM], "East (m)", "North (m)", { sameScale: true }));
    const radius = size.pairs > 400 ? 2 : 4, chosen = followed === null ? null : this.stateOf(followed);
    let failures = 0, idlers = 0;
    for (let pair = 0; pair < size.pairs; pair++) {
      const [east, north, rxEast, rxNorth] = placeOf(pair), { channel, idle, failed } = this.stateOf(pair);
      const [left, top, rxLeft, rxTop] = [x(east), y(north), x(rxEast), y(rxNorth)];
      pen.globalAlpha = chosen === null || channel === chosen.channel ? 1 : 0.25;
      pen.fillStyle = channelColour(channel);
      if (!idle) stroke(pen, failed ? WARM : pen.fillStyle, failed ? 2 : 1, [[left, top], [rxLeft, rxTop]]);
      for (const lean of failed ? [-4, 4] : []) stroke(pen, WARM, 2, [[rxLeft - 4, rxTop - lean], [rxLeft + 4, rxTop + lean]]);
      pen.beginPath();
      pen.arc(left, top, pair === followed ? radius + 3 : radius, 0, 2 * Math.PI);
      if (!idle) pen.fill();
      Object.assign(pen, pair === followed ? { strokeStyle: INK, lineWidth: 2.5 } : { strokeStyle: pen.fillStyle, lineWidth: 1 });
      if (idle || pair === followed) pen.stroke();
      failures += failed;
      idlers += idle;
    }
    Object.assign(pen, { globalAlpha: 1, font: "20px system-ui, sans-serif" });
    for (let other = 0, count = size.jammers + size.incumbents + size.listeners; other < count; other++) {
      // A listener or an incumbent outside the area is shown at its edge.
      const [east, north] = [size.widthM, size.depthM].map((side, k) => Math.min(Math.max(others[2 * (slot * count + other) + k], 0), side));
      const [colour, mark] = other < size.jammers ? [WARM, "▲"] : other < size.jammers + size.incumbents ? [LICENSED, "◆"] : [INK, "■"];
      pen.fillStyle = colour;
      pen.fillText(mark, x(east), y(north));
    }
    const scores = `throughput ${this.series.throughput[slot].toFixed(2)}, risk ${this.series.risk[slot].toFixed(2)}`;
    const swarm = `${failures} of ${size.pairs - idlers} links failed${size.canIdle ? `, ${idlers} idle` : ""}`;
    this.status.textContent = `${chosen === null ? swarm : this.describe(followed)}; ${scores}`;
  }

  drawWaterfall() {
    const first = Math.min(Math.max(slot - Math.floor(WINDOW_SLOTS * 0.75), 0), size.slots - WINDOW_SLOTS);
    const times = [first * size.slotS, (first + WINDOW_SLOTS) * size.slotS];
    const { pen, x, y, width, height } = (this.frames.waterfall = axes(this.waterfall, times, [-0.5, size.channels - 0.5], "Time (s)", "Channel", { leastYStep: 1 }));
    const image = new ImageData(WINDOW_SLOTS, size.channels), users = new Uint32Array(size.channels), path = [];
    for (let column = 0; column < WINDOW_SLOTS; column++) {
      const when = first + column;
      users.fill(0);
      for (let pair = 0; pair < size.pairs; pair++) {
        const { channel, idle } = this.stateOf(pair, when);
        users[channel] += !idle;
      }
      users.forEach((count, channel) => {
        const crowd = 1 - Math.exp((-0.45 * count) / Math.max(size.pairs / size.channels, 1)), jammed = Math.sqrt(this.jamming[when * size.channels + channel] / 255);
        const ofIncumbent = count ? [168, 67, 123] : [227, 179, 206], ofPairs = [0, 114, 178].map((cool) => 255 + (cool - 255) * crowd);
        const unjammed = this.occupied[when * size.channels + channel] ? ofIncumbent : ofPairs;
        const colour = [213, 94, 0].map((warm, k) => unjammed[k] * (1 - jammed) + warm * jammed);
        image.data.set([...colour, 255], 4 * ((size.channels - 1 - channel) * WINDOW_SLOTS + column));
      });
      for (const end of followed === null ? [] : [0, 1]) path.push([x((when + end) * size.slotS), y(this.stateOf(followed, when).channel)]);
    }
    const sheet = Object.assign(document.createElement("canvas"), { width: image.width, height: image.height });
    sheet.getContext("2d").putImageData(image, 0, 0);
    pen.imageSmoothingEnabled = size.channels > height;
    pen.drawImage(sheet, MARGIN.left, MARGIN.top, width, height);
    stroke(pen, INK, 1.5, path);
    this.drawCursor(this.frames.waterfall);
  }

  drawChart() {
    const { pen, x, y, width } = (this.frames.chart = axes(this.chart, [0, size.slots * size.slotS], [0, 1.25], "Time (s)", "Normalised"));
    const span = Math.ceil((3 * size.slots) / Math.max(width, 1));
    [["throughput", COOL], ["risk", WARM]].forEach(([key, colour], row) => {
      const points = [];
      for (let when = 0; when < size.slots; when += span) {
        const values = this.series[key].subarray(when, when + span);
        points.push([x((when + values.length / 2) * size.slotS), y(Math.min(values.reduce((sum, value) => sum + value) / values.length, 1.25))]);
      }
      stroke(pen, colour, 1.5, points);
      Object.assign(pen, { fillStyle: colour, textAlign: "right" });
      pen.fillText(`— ${key}`, MARGIN.left + width - 6 - 50 * (1 - row), MARGIN.top + 9);
    });
    this.drawCursor(this.frames.chart);
  }

  drawCursor({ pen, x, height }) {
    stroke(pen, INK, 1, [0, height].map((down) => [x((slot + 0.5) * size.slotS), MARGIN.top + down]));
  }
}

const panels = [...document.querySelectorAll("section")].map((section) => new Panel(section));

function draw() {
  scrub.value = slot;
  clock.textContent = `${+((slot + 1) * size.slotS).toPrecision(6)} s, slot ${slot + 1}`;
  for (const panel of panels) {
    panel.drawMap();
    panel.drawWaterfall();
    panel.drawChart();
  }
}

function goTo(wanted) {
  slot = Math.min(Math.max(wanted, 0), size.slots - 1);
  if (playingSince) playingSince = { slot, ms: performance.now() };
  draw();
}

function setFollowed(pair) {
  followed = Number.isInteger(pair) && pair >= 0 && pair < size.pairs ? pair : null;
  follow.value = followed ?? "";
  for (const panel of panels) panel.measure();
  draw();
}

function setPlaying(isPlaying) {
  if (isPlaying && slot === size.slots - 1) slot = 0;
  playingSince = isPlaying ? { slot, ms: performance.now() } : null;
  play.textContent = isPlaying ? "Pause" : "Play";
  if (isPlaying) requestAnimationFrame(advance);
}

function advance() {
  if (!playingSince) return;
  const due = Math.min(playingSince.slot + Math.floor((((performance.now() - playingSince.ms) / 1000) * speed.value) / size.slotS), size.slots - 1);
  if (due !== slot) {
    slot = due;
    draw();
  }
  if (slot === size.slots - 1) setPlaying(false);
  else requestAnimationFrame(advance);
}

scrub.max = size.slots - 1;
follow.max = size.pairs - 1;
document.getElementById("top-channel").textContent = size.channels - 1;
for (const entry of document.querySelectorAll(".if-idle")) entry.hidden = !size.canIdle;
for (const entry of document.querySelectorAll(".if-incumbents")) entry.hidden = size.incumbents === 0;
play.addEventListener("click", () => setPlaying(!playingSince));
scrub.addEventListener("input", () => goTo(+scrub.value));
speed.addEventListener("change", () => goTo(slot));
follow.addEventListener("input", () => setFollowed(follow.valueAsNumber));
window.addEventListener("resize", draw);
setFollowed(null);
