// Colours, marks and axes that the views and the legend share.

const INK = "#1a1a1a";
const FONT = "11px system-ui, sans-serif";
/** One for each of `CAUSES`. */
const CAUSE_COLOURS = ["#e0301e", INK, "#c0399f", "#00a0e0", "#8a8a8a"];
const SCORE_COLOURS = { reward: INK, throughput: "#0072b2", risk: "#d55e00" };
const CHANNEL_RAMP = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [216, 199, 0]];

/** Canvas pixels to a CSS pixel, where a still wants more than the screen has. */
let leastPixelRatio = 1;

function blend(from, to, share) {
  return from.map((value, k) => value + (to[k] - value) * share);
}

/** The colour a share of the way along some evenly spaced ones. */
function along(ramp, share) {
  const place = share * (ramp.length - 1);
  const below = Math.min(Math.floor(place), ramp.length - 2);
  return blend(ramp[below], ramp[below + 1], place - below);
}

function css(colour) {
  return `rgb(${colour.map(Math.round)})`;
}

function channelColour(channel) {
  return css(along(CHANNEL_RAMP, channel / Math.max(size.channels - 1, 1)));
}

function trace(pen, points) {
  pen.beginPath();
  for (const point of points) pen.lineTo(...point);
}

function stroke(pen, colour, width, points) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width });
  trace(pen, points);
  pen.stroke();
}

function drawCross(pen, [left, top], colour, arm) {
  for (const lean of [-arm, arm]) stroke(pen, colour, arm / 2, [[left - arm, top - lean], [left + arm, top + lean]]);
}

function drawDot(pen, [left, top], colour, radius, isHollow = false) {
  Object.assign(pen, { fillStyle: colour, strokeStyle: colour, lineWidth: 1.2 });
  pen.beginPath();
  pen.arc(left, top, radius, 0, 2 * Math.PI);
  if (isHollow) pen.stroke();
  else pen.fill();
}

/** Each has a fill that no pair or failure has, and a black edge in a white halo, so it shows in any crowd. */
const OTHER_MARKS = {
  jammer: { fill: "#ffe600", corners: [[0, -1.1], [1.05, 0.8], [-1.05, 0.8]] },
  incumbent: { fill: "#f7b6dc", corners: [[0, -1], [1, 0], [0, 1], [-1, 0]] },
  listener: { fill: "#ffffff", corners: [[-0.7, -0.7], [0.7, -0.7], [0.7, 0.7], [-0.7, 0.7]] },
};

function drawOther(pen, [left, top], kind, radius) {
  const { fill, corners } = OTHER_MARKS[kind];
  trace(pen, corners.map(([right, down]) => [left + radius * right, top + radius * down]));
  pen.closePath();
  Object.assign(pen, { strokeStyle: "#fff", lineWidth: 0.7 * radius, lineJoin: "round", fillStyle: fill });
  pen.stroke();
  pen.fill();
  Object.assign(pen, { strokeStyle: INK, lineWidth: 2 });
  pen.stroke();
}

/** Clears a canvas, and returns a pen that draws in CSS pixels. */
function penOf(canvas) {
  const ratio = Math.max(window.devicePixelRatio, leastPixelRatio);
  canvas.width = canvas.clientWidth * ratio;
  canvas.height = canvas.clientHeight * ratio;
  const pen = canvas.getContext("2d");
  pen.scale(ratio, ratio);
  return Object.assign(pen, { font: FONT, textAlign: "center", textBaseline: "middle" });
}

/** Round values between two ends, at most about `count` of them. */
function ticks(ends, count, leastStep = 0) {
  const [low, high] = [Math.min(...ends), Math.max(...ends)];
  const rough = (high - low) / Math.max(count, 1);
  const decade = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(leastStep, decade * ([1, 2, 5].find((factor) => factor * decade >= rough) ?? 10));
  const found = [];
  for (let at = Math.ceil(low / step); at * step <= high + step / 1e6; at++) found.push(+(at * step).toPrecision(10));
  return found;
}

/** The part of a canvas inside its axes, and the maps between values and pixels once `show` has set the ranges. */
class Frame {
  constructor(canvas, bottomMargin = 30) {
    this.pen = penOf(canvas);
    this.left = 52;
    this.top = 5;
    this.width = Math.max(canvas.clientWidth - this.left - 14, 1);
    this.height = Math.max(canvas.clientHeight - this.top - bottomMargin, 1);
  }

  show(xs, ys) {
    return Object.assign(this, { xs, ys });
  }

  x(value) {
    return this.left + ((value - this.xs[0]) / (this.xs[1] - this.xs[0])) * this.width;
  }

  y(value) {
    return this.top + ((this.ys[1] - value) / (this.ys[1] - this.ys[0])) * this.height;
  }

  /** The values at a pixel. */
  valuesAt([left, top]) {
    const [right, down] = [(left - this.left) / this.width, (top - this.top) / this.height];
    return [this.xs[0] + right * (this.xs[1] - this.xs[0]), this.ys[1] - down * (this.ys[1] - this.ys[0])];
  }

  drawAxes(xLabel, yLabel, leastYStep = 0) {
    const { pen, left, top, width, height } = this;
    Object.assign(pen, { fillStyle: "#555", strokeStyle: "#bbb", lineWidth: 1, textAlign: "right" });
    pen.strokeRect(left, top, width, height);
    for (const value of ticks(this.ys, height / 18, leastYStep)) pen.fillText(value, left - 4, this.y(value));
    pen.textAlign = "center";
    for (const value of ticks(this.xs, width / 55)) pen.fillText(value, this.x(value), top + height + 9);
    pen.fillText(xLabel, left + width / 2, top + height + 22);
    pen.rotate(-Math.PI / 2);
    pen.fillText(yLabel, -top - height / 2, 7);
    pen.rotate(Math.PI / 2);
  }

  /** Runs `draw` with the pen held inside the axes. */
  clipped(draw) {
    this.pen.save();
    this.pen.beginPath();
    this.pen.rect(this.left, this.top, this.width, this.height);
    this.pen.clip();
    draw();
    this.pen.restore();
  }

  /** Marks the present slot on an axis of time. */
  drawCursor() {
    const at = this.x((slot + 0.5) * size.slotS);
    stroke(this.pen, INK, 1, [[at, this.top], [at, this.top + this.height]]);
  }
}
