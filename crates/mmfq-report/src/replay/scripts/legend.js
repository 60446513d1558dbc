// The legend, drawn with the views' own marks.

const SAMPLE_MIDDLE = 9;

function strip(pen, width, colours) {
  colours.forEach((colour, at) => {
    pen.fillStyle = colour;
    pen.fillRect((at * width) / colours.length, 4, width / colours.length + 0.5, 10);
  });
}

/** An entry of the waterfall's shades for one kind of channel. */
function shadesEntry(kind, label) {
  const nSteps = Math.min(FULL_CHANNEL, 5);
  const colours = Array.from({ length: nSteps + 1 }, (_, step) => css(shade(kind, (step * FULL_CHANNEL) / nSteps)));
  const draw = (pen) => {
    strip(pen, 47, colours);
    Object.assign(pen, { strokeStyle: "#bbb", lineWidth: 1 });
    pen.strokeRect(0.5, 4, 47, 10);
  };
  return { label, width: 48, draw };
}

/** Each entry that this replay needs: its words, and how to draw its sample. */
function legendEntries(plays) {
  const middle = [SAMPLE_MIDDLE, SAMPLE_MIDDLE];
  const sample = channelColour(size.channels / 3);
  const line = (colour, width) => (pen) => stroke(pen, colour, width, [[0, SAMPLE_MIDDLE], [18, SAMPLE_MIDDLE]]);
  const other = (kind) => ({ label: kind, draw: (pen) => drawOther(pen, middle, kind, 6.5) });
  const occurs = (cause) => plays.some((play) => play.causes.some((code) => code % IN_A_FADE === cause + 1));
  const ramp = Array.from({ length: 16 }, (_, step) => channelColour((step / 15) * (size.channels - 1)));
  const most = FULL_CHANNEL < size.pairs ? `${FULL_CHANNEL} or more` : FULL_CHANNEL;
  return [
    { label: `transmitter, on channel 0 to ${size.channels - 1}`, width: 48, draw: (pen) => strip(pen, 48, ramp) },
    { label: "link to its receiver", draw: line(sample, 1) },
    size.levelsDb.length > 1 && {
      label: `power, from 0 to ${size.levelsDb.at(-1)} dB`,
      draw: (pen) => [[5, 0], [14, size.levelsDb.length - 1]].forEach(([left, level]) =>
        drawDot(pen, [left, SAMPLE_MIDDLE], sample, 4 * shareOfLevel(level))),
    },
    size.canIdle && { label: "idle pair", draw: (pen) => drawDot(pen, middle, sample, 4, true) },
    size.jammers > 0 && other("jammer"),
    size.incumbents > 0 && other("incumbent"),
    size.listeners > 0 && other("listener"),
    ...CAUSES.map((words, cause) => occurs(cause) && {
      label: `failed by ${words}`,
      draw: (pen) => drawCross(pen, middle, CAUSE_COLOURS[cause], 4),
    }),
    shadesEntry("clear", `channel with 0 to ${most} pairs`),
    size.jammers > 0 && shadesEntry("jammed", "the same, jammed"),
    size.incumbents > 0 && shadesEntry("incumbent", "the same, with an incumbent"),
    ...Object.entries(SCORE_COLOURS).map(([name, colour]) => ({ label: name, draw: line(colour, 2) })),
  ].filter(Boolean);
}

/** Fills the legend, and returns a function that draws its samples. */
function makeLegend(plays) {
  const samples = legendEntries(plays).map(({ label, width = 18, draw }) => {
    const entry = document.querySelector(".legend").appendChild(document.createElement("span"));
    const canvas = entry.appendChild(document.createElement("canvas"));
    canvas.style.width = `${width}px`;
    entry.append(Object.assign(document.createElement("span"), { className: "label", textContent: label }));
    return () => draw(penOf(canvas));
  });
  return () => samples.forEach((drawSample) => drawSample());
}
