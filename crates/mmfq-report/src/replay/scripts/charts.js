// The two views of the whole episode: the timeline of failures and hops, and the chart of scores.

const EPISODE_S = [0, size.slots * size.slotS];
const binsOf = new WeakMap();

/** A series as its means over `span` slots at a time. They are kept, since every frame draws them. */
function binned(values, span) {
  if (binsOf.get(values)?.span !== span) {
    const means = [];
    for (let first = 0; first < values.length; first += span) {
      const bin = values.subarray(first, first + span);
      means.push(bin.reduce((sum, value) => sum + value) / bin.length);
    }
    binsOf.set(values, { span, means });
  }
  return binsOf.get(values).means;
}

/** A row for each kind of event. Its bars are scaled to the row's highest, and failures are stacked by cause. */
function drawTimeline(canvas, series) {
  const rows = [
    { label: "failures", layers: series.failures, colours: CAUSE_COLOURS },
    { label: "hops", layers: [series.hops], colours: ["#009e73"] },
    ...(size.canIdle ? [{ label: "idle", layers: [series.idle], colours: ["#aaa"] }] : []),
  ];
  const frame = new Frame(canvas, 1).show(EPISODE_S, [-rows.length, 0]);
  const { pen } = frame;
  const span = Math.ceil(size.slots / frame.width);
  rows.forEach(({ label, layers, colours }, row) => {
    const bins = layers.map((values) => binned(values, span));
    const highest = Math.max(...bins[0].map((_, bin) => bins.reduce((sum, means) => sum + means[bin], 0)), 1e-9);
    bins[0].forEach((_, bin) => {
      const [left, right] = [bin * span, Math.min((bin + 1) * span, size.slots)].map((when) => frame.x(when * size.slotS));
      let bottom = frame.y(-row - 1);
      bins.forEach((means, layer) => {
        const height = (0.88 * frame.height * means[bin]) / rows.length / highest;
        pen.fillStyle = colours[layer];
        pen.fillRect(left, bottom - height, right - left, height);
        bottom -= height;
      });
    });
    stroke(pen, "#ddd", 1, [0, frame.width].map((right) => [frame.left + right, frame.y(-row - 1)]));
    Object.assign(pen, { fillStyle: "#555", textAlign: "right" });
    pen.fillText(label, frame.left - 4, frame.y(-row - 0.5));
  });
  frame.drawCursor();
  return frame;
}

/** Every panel's chart has the range of `allSeries`, so that they can be compared. */
function drawChart(canvas, series, allSeries) {
  const frame = new Frame(canvas);
  const span = Math.ceil((3 * size.slots) / frame.width);
  const shown = allSeries.flatMap((one) => Object.keys(SCORE_COLOURS).flatMap((name) => binned(one[name], span)));
  const [low, high] = [Math.min(0, ...shown), Math.max(1, ...shown)];
  const margin = 0.04 * (high - low);
  frame.show(EPISODE_S, [low - margin, high + margin]).drawAxes("Time (s)", followed === null ? "Mean" : `Pair ${followed}`);
  for (const [name, colour] of Object.entries(SCORE_COLOURS).reverse()) {
    const middleS = (bin) => ((bin * span + Math.min((bin + 1) * span, size.slots)) / 2) * size.slotS;
    stroke(frame.pen, colour, 1.3, binned(series[name], span).map((mean, bin) => [frame.x(middleS(bin)), frame.y(mean)]));
  }
  frame.drawCursor();
  return frame;
}
