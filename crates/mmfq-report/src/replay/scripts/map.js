// The map, and what it is zoomed to.

const MAX_ZOOM = 200;
/** A tall area is turned on its side, since the map is wide: north then points right, and east down. */
const isTurned = size.depthM > 1.2 * size.widthM;

/** From [east, north] to [across, up] on the map, and back. */
function turned([east, north]) {
  return isTurned ? [north, east] : [east, north];
}

/** The ranges across and up that hold the area, the pairs, and all others that come no farther out than it is long. */
const wholeMap = turned([[eastM, size.widthM], [northM, size.depthM]].map(([flightsM, sideM], axis) => {
  const reachM = Math.max(size.widthM, size.depthM);
  let [low, high] = [Math.min(flightsM.low, 0), Math.max(flightsM.high, sideM)];
  for (let at = 0; at < othersM.length; at += 2) {
    const isNear = [size.widthM, size.depthM].every((side, k) => Math.abs(othersM[at + k] - side / 2) <= side / 2 + reachM);
    if (isNear) [low, high] = [Math.min(low, othersM[at + axis]), Math.max(high, othersM[at + axis])];
  }
  const margin = 0.04 * (high - low);
  return [low - margin, high + margin];
}));

/** What every panel's map shows. */
const view = { centre: wholeMap.map(([low, high]) => (low + high) / 2), zoom: 1 };

function setView(centre, zoom) {
  view.zoom = Math.min(Math.max(zoom, 1), MAX_ZOOM);
  view.centre = wholeMap.map(([low, high], axis) => {
    const half = (high - low) / 2 / view.zoom;
    return Math.min(Math.max(centre[axis], low + half), high - half);
  });
}

/** Zooms by a factor, about a place on the map that stays where it is. */
function zoomBy(factor, fixed = view.centre) {
  const zoom = Math.min(Math.max(view.zoom * factor, 1), MAX_ZOOM);
  setView(blend(fixed, view.centre, view.zoom / zoom), zoom);
}

/** Brings the followed pair back to the middle of a zoomed map once it has flown near the edge. */
function keepFollowedInView(frame) {
  if (followed === null || view.zoom === 1) return;
  const place = turned(endsOf(followed, slot)[0]);
  const isNearEdge = [frame.xs, frame.ys].some(([a, b], axis) =>
    Math.abs(place[axis] - view.centre[axis]) > 0.4 * Math.abs(b - a));
  if (isNearEdge) setView(place, view.zoom);
}

function mapFrame(canvas) {
  const frame = new Frame(canvas);
  const [acrossM, upM] = wholeMap.map(([low, high]) => high - low);
  const pixelsPerM = Math.min(frame.width / acrossM, frame.height / upM);
  // A strip is stretched until it fills half the height. Zooming in undoes that first.
  const stretch = Math.max(frame.height / 2 / (upM * pixelsPerM * view.zoom), 1);
  const halves = [frame.width, frame.height / stretch].map((pixels) => pixels / 2 / pixelsPerM / view.zoom);
  const [xs, ys] = view.centre.map((centre, axis) => [centre - halves[axis], centre + halves[axis]]);
  frame.show(xs, isTurned ? ys.reverse() : ys);
  const [across, up] = turned(["East", "North"]);
  frame.drawAxes(`${across} (m)`, stretch > 1.05 ? `${up} (m), stretched` : `${up} (m)`);
  return frame;
}

function pixelOf(frame, place) {
  const [across, up] = turned(place);
  return [frame.x(across), frame.y(up)];
}

/** A dot's radius, as a share of that at full power. */
function shareOfLevel(level) {
  return 1 - (0.55 * level) / Math.max(size.levelsDb.length - 1, 1);
}

function drawMap(canvas, play) {
  const frame = mapFrame(canvas);
  const { pen } = frame;
  canvas.classList.toggle("zoomed", view.zoom > 1);
  frame.clipped(() => {
    const [corner, opposite] = [[0, 0], [size.widthM, size.depthM]].map((place) => pixelOf(frame, place));
    const area = [...corner, opposite[0] - corner[0], opposite[1] - corner[1]];
    pen.fillStyle = "#f0f0f0";
    pen.fillRect(frame.left, frame.top, frame.width, frame.height);
    pen.fillStyle = "#fff";
    pen.fillRect(...area);
    // Marks shrink in a crowd, and grow again as the map is zoomed.
    const radius = Math.min(Math.max(Math.sqrt(Math.abs(area[2] * area[3]) / size.pairs) / 7, 1.5), 4);
    for (let pair = 0; pair < size.pairs; pair++) if (pair !== followed) drawPair(frame, play, pair, radius);
    if (followed !== null) drawPair(frame, play, followed, 5);
  });
  const arrows = [];
  for (const other of othersAt(slot)) drawOtherOnMap(frame, other, arrows);
  return frame;
}

function drawPair(frame, play, pair, radius) {
  const { pen } = frame;
  const { channel, isIdle, cause, level } = play.stateOf(pair, slot);
  const [tx, rx] = endsOf(pair, slot).map((place) => pixelOf(frame, place));
  const colour = channelColour(channel);
  const opacity = followed === null || channel === play.stateOf(followed, slot).channel ? 1 : 0.2;
  pen.globalAlpha = opacity * Math.min(radius / 4, 1);
  if (!isIdle) stroke(pen, colour, radius / 4, [tx, rx]);
  pen.globalAlpha = opacity;
  if (cause >= 0) drawCross(pen, rx, CAUSE_COLOURS[cause], radius);
  drawDot(pen, tx, colour, isIdle ? radius : radius * shareOfLevel(level), isIdle);
  if (pair === followed) drawDot(pen, tx, INK, radius + 3, true);
}

/**
 * One that lies beyond the view is shown just inside it, small, with an arrow toward it and its distance. It steps clear
 * of the `arrows` that are there already, and is left out if it finds no room.
 */
function drawOtherOnMap(frame, { kind, place }, arrows) {
  const { pen, left, top, width, height } = frame;
  const pixel = pixelOf(frame, place);
  const within = (inset) => [[left, width], [top, height]].map(([start, length], axis) =>
    Math.min(Math.max(pixel[axis], start + inset), start + length - inset));
  const edge = within(0);
  if (edge.every((value, axis) => value === pixel[axis])) {
    drawOther(pen, pixel, kind, 9);
    return;
  }
  const mark = within(22);
  const step = mark[1] > top + height / 2 ? -20 : 20;
  while (arrows.some(([x, y]) => Math.abs(x - mark[0]) < 170 && Math.abs(y - mark[1]) < 20)) mark[1] += step;
  if (mark[1] < top || mark[1] > top + height) return;
  arrows.push(mark);
  const angle = Math.atan2(pixel[1] - mark[1], pixel[0] - mark[0]);
  const toward = (length, turn) => [mark[0] + length * Math.cos(angle + turn), mark[1] + length * Math.sin(angle + turn)];
  stroke(pen, INK, 1.5, [mark, toward(19, 0), toward(14, 0.3), toward(19, 0), toward(14, -0.3)]);
  drawOther(pen, mark, kind, 6);
  const beyondM = Math.hypot(...frame.valuesAt(edge).map((value, axis) => value - turned(place)[axis]));
  const words = beyondM < 1000 ? `${Math.round(beyondM)} m off` : `${(beyondM / 1000).toFixed(1)} km off`;
  const isOnTheRight = mark[0] > left + width / 2;
  const at = [mark[0] + (isOnTheRight ? -11 : 11), mark[1]];
  Object.assign(pen, { textAlign: isOnTheRight ? "right" : "left", fillStyle: INK, strokeStyle: "#fff", lineWidth: 3 });
  pen.strokeText(words, ...at);
  pen.fillText(words, ...at);
}

/** The pair whose dot, or whose cross of failure, lies nearest a pixel; null if none is near. */
function pairNear(frame, play, [left, top]) {
  let [nearest, least] = [null, 14];
  for (let pair = 0; pair < size.pairs; pair++) {
    const marks = endsOf(pair, slot).slice(0, play.stateOf(pair, slot).cause >= 0 ? 2 : 1);
    for (const [markLeft, markTop] of marks.map((place) => pixelOf(frame, place))) {
      const distance = Math.hypot(markLeft - left, markTop - top);
      if (distance < least) [nearest, least] = [pair, distance];
    }
  }
  return nearest;
}
