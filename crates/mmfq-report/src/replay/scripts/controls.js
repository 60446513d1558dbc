// The controls at the top and the keys, and the start of it all.

const byId = (id) => document.getElementById(id);
const [playButton, scrub, clock, speed, follow, link] = ["play", "scrub", "clock", "speed", "follow", "link"].map(byId);
const panels = [...document.querySelectorAll("section")].map((section) => new Panel(section));
const drawLegend = makeLegend(panels.map((panel) => panel.play));
/** The slot and the time at which playing began; null while paused. */
let playingSince = null;
let addressTimer = null;

function draw() {
  scrub.value = slot;
  clock.textContent = `${+((slot + 1) * size.slotS).toPrecision(6)} s, slot ${slot + 1}`;
  link.href = hashOfMoment();
  // Browsers limit how often the address may change, so it waits for a pause.
  clearTimeout(addressTimer);
  addressTimer = setTimeout(() => playingSince || history.replaceState(null, "", link.href), 400);
  for (const panel of panels) panel.write();
  for (const panel of panels) panel.draw(panels.map((other) => other.series));
}

function drawAll() {
  drawLegend();
  draw();
}

function goTo(wanted) {
  slot = Math.min(Math.max(wanted, 0), size.slots - 1);
  if (playingSince) playingSince = { slot, ms: performance.now() };
  drawNewSlot();
}

function drawNewSlot() {
  keepFollowedInView(panels[0].frames.map);
  draw();
}

function setFollowed(pair) {
  followed = pair;
  follow.ariaInvalid = pair === null && follow.value.trim() !== "";
  for (const panel of panels) panel.follow();
  draw();
}

/** Follows a pair that was picked otherwise than by typing, and so may rewrite the box. */
function followFromPage(pair) {
  follow.value = pair ?? "";
  setFollowed(pair);
}

function setPlaying(isPlaying) {
  if (isPlaying && slot === size.slots - 1) slot = 0;
  playingSince = isPlaying ? { slot, ms: performance.now() } : null;
  playButton.textContent = isPlaying ? "Pause" : "Play";
  if (isPlaying) requestAnimationFrame(advance);
  else draw();
}

function advance() {
  if (!playingSince) return;
  const elapsedS = (performance.now() - playingSince.ms) / 1000;
  const due = Math.min(playingSince.slot + Math.floor(elapsedS * speed.value), size.slots - 1);
  if (due !== slot) {
    slot = due;
    drawNewSlot();
  }
  if (slot === size.slots - 1) setPlaying(false);
  else requestAnimationFrame(advance);
}

function goToAddress() {
  const moment = momentInHash(location.hash);
  setView(moment.centre, moment.zoom);
  slot = Math.min(Math.max(moment.slot, 0), size.slots - 1);
  setPlaying(false);
  followFromPage(moment.pair);
}

function zoomFromButton(factor) {
  if (followed !== null) view.centre = turned(endsOf(followed, slot)[0]);
  zoomBy(factor);
  draw();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (event.key === " " && !event.target.matches("button")) setPlaying(!playingSince);
  else if (step && !event.target.matches("input, select")) goTo(slot + step);
  else return;
  event.preventDefault();
}

scrub.max = size.slots - 1;
follow.placeholder = `0 to ${size.pairs - 1}`;
follow.title = `A pair's number, from ${follow.placeholder}`;
playButton.addEventListener("click", () => setPlaying(!playingSince));
scrub.addEventListener("input", () => goTo(+scrub.value));
speed.addEventListener("change", () => {
  speed.blur();
  goTo(slot);
});
follow.addEventListener("keydown", (event) => event.key === "Enter" && follow.blur());
follow.addEventListener("input", () => setFollowed(pairNamed(follow.value)));
byId("zoom-in").addEventListener("click", () => zoomFromButton(2));
byId("zoom-out").addEventListener("click", () => zoomFromButton(1 / 2));
byId("zoom-fit").addEventListener("click", () => zoomFromButton(0));
byId("still").addEventListener("click", () => saveStill(drawAll));
// A button that kept the focus after a click would take the next Space for itself.
document.addEventListener("click", (event) => event.detail > 0 && event.target.closest("button")?.blur());
document.addEventListener("keydown", onKey);
window.addEventListener("hashchange", goToAddress);
window.addEventListener("resize", drawAll);
drawLegend();
goToAddress();
