// The waterfall: each channel around the present slot. Hue says who else is on it, and darkness how many pairs are.

const WINDOW_SLOTS = Math.min(160, size.slots);
/** The number of pairs on a channel that gets the darkest shade. */
const FULL_CHANNEL = Math.min(size.pairs, Math.max(4, Math.ceil((2.5 * size.pairs) / size.channels)));
const SHADES = {
  clear: [[255, 255, 255], [120, 180, 220], [20, 100, 170], [8, 40, 90]],
  jammed: [[255, 226, 180], [245, 140, 50], [190, 55, 10], [90, 15, 0]],
  incumbent: [[250, 220, 238], [220, 130, 190], [155, 45, 130], [70, 5, 65]],
};

/** Even one pair darkens a channel clearly, however many it takes to fill it. */
function shade(kind, nPairs) {
  return along(SHADES[kind], Math.min(nPairs / FULL_CHANNEL, 1) ** 0.7);
}

/** The colour of a channel in a slot. */
function cellColour(play, when, channel) {
  const at = when * size.channels + channel;
  const nPairs = play.users[at];
  const jammed = Math.sqrt(play.jamming[at] / 255);
  if (play.occupied[at]) return blend(shade("incumbent", nPairs), shade("jammed", nPairs), jammed / 2);
  return blend(shade("clear", nPairs), shade("jammed", nPairs), jammed);
}

function drawWaterfall(canvas, play) {
  const first = Math.min(Math.max(slot - Math.floor(WINDOW_SLOTS * 0.75), 0), size.slots - WINDOW_SLOTS);
  const timesS = [first * size.slotS, (first + WINDOW_SLOTS) * size.slotS];
  const frame = new Frame(canvas).show(timesS, [-0.5, size.channels - 0.5]);
  const image = new ImageData(WINDOW_SLOTS, size.channels);
  image.data.fill(255);
  for (let column = 0; column < WINDOW_SLOTS; column++) {
    for (let channel = 0; channel < size.channels; channel++) {
      const row = size.channels - 1 - channel;
      image.data.set(cellColour(play, first + column, channel), 4 * (row * WINDOW_SLOTS + column));
    }
  }
  const sheet = Object.assign(document.createElement("canvas"), { width: image.width, height: image.height });
  sheet.getContext("2d").putImageData(image, 0, 0);
  frame.pen.imageSmoothingEnabled = size.channels > frame.height;
  frame.pen.drawImage(sheet, frame.left, frame.top, frame.width, frame.height);
  frame.drawAxes("Time (s)", "Channel", 1);
  if (followed !== null) drawFollowedPath(frame, play, first);
  frame.drawCursor();
  return frame;
}

/** The followed pair's channel through the window, with a cross at each failure. */
function drawFollowedPath(frame, play, first) {
  const path = [];
  const failures = [];
  for (let when = first; when < first + WINDOW_SLOTS; when++) {
    const { channel, cause } = play.stateOf(followed, when);
    const at = (share) => [frame.x((when + share) * size.slotS), frame.y(channel)];
    path.push(at(0), at(1));
    if (cause >= 0) failures.push([at(0.5), CAUSE_COLOURS[cause]]);
  }
  stroke(frame.pen, "#fff", 3.5, path);
  stroke(frame.pen, INK, 1.2, path);
  for (const [at] of failures) drawDot(frame.pen, at, "#fff", 4.5);
  for (const [at, colour] of failures) drawCross(frame.pen, at, colour, 3);
}
