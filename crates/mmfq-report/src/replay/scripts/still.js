// Saves what the page shows as a PNG, with its headings and its legend.

const STILL_PIXEL_RATIO = 2;

/** Writes an element's text where it stands on the page, letter by letter so that lines break as they do there. */
function copyText(pen, element) {
  const nodes = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const range = document.createRange();
  while (nodes.nextNode()) {
    const { fontWeight, fontSize, fontFamily, color } = getComputedStyle(nodes.currentNode.parentElement);
    Object.assign(pen, { font: `${fontWeight} ${fontSize} ${fontFamily}`, fillStyle: color, textBaseline: "middle" });
    let offset = 0;
    for (const letter of nodes.currentNode.data) {
      range.setStart(nodes.currentNode, offset);
      range.setEnd(nodes.currentNode, (offset += letter.length));
      const { left, top, height } = range.getBoundingClientRect();
      pen.fillText(letter, left, top + height / 2);
    }
  }
}

/** `redraw` draws every canvas of the page again. */
function saveStill(redraw) {
  const title = document.querySelector("h1");
  const moment = title.appendChild(document.createTextNode(`, at ${clock.textContent}`));
  leastPixelRatio = STILL_PIXEL_RATIO;
  redraw();
  const [first, last] = [title, document.querySelector(".legend")].map((element) => element.getBoundingClientRect());
  const margin = 8;
  const still = document.createElement("canvas");
  still.width = STILL_PIXEL_RATIO * (first.width + 2 * margin);
  still.height = STILL_PIXEL_RATIO * (last.bottom - first.top + 2 * margin);
  const pen = still.getContext("2d");
  pen.fillStyle = "#fff";
  pen.fillRect(0, 0, still.width, still.height);
  pen.scale(STILL_PIXEL_RATIO, STILL_PIXEL_RATIO);
  pen.translate(margin - first.left, margin - first.top);
  for (const canvas of document.querySelectorAll("canvas")) {
    const { left, top, width, height } = canvas.getBoundingClientRect();
    pen.drawImage(canvas, left, top, width, height);
  }
  for (const element of document.querySelectorAll("h1, h2, .status, .legend")) copyText(pen, element);
  moment.remove();
  leastPixelRatio = 1;
  redraw();
  Object.assign(document.createElement("a"), { href: still.toDataURL(), download: `replay-slot-${slot + 1}.png` }).click();
}
