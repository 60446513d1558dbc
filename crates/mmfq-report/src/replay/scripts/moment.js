// The moment that the page shows, and its place in the address.

let slot = 0;
let followed = null;

/** The pair that a text names; null if it names none. */
function pairNamed(text) {
  return /^\s*\d+\s*$/.test(text) && +text < size.pairs ? +text : null;
}

function hashOfMoment() {
  const fields = [`slot=${slot + 1}`];
  if (followed !== null) fields.push(`pair=${followed}`);
  if (view.zoom > 1) fields.push(`view=${[...turned(view.centre), view.zoom].map((value) => +value.toFixed(2))}`);
  return `#${fields.join("&")}`;
}

/** What an address says of the moment. Anything that it lacks or garbles is as at the start. */
function momentInHash(hash) {
  const fields = new URLSearchParams(hash.slice(1));
  const [east, north, zoom] = (fields.get("view") ?? "").split(",").map(Number);
  const isZoomed = [east, north, zoom].every(Number.isFinite);
  return {
    slot: Math.floor(Number(fields.get("slot")) || 1) - 1,
    pair: pairNamed(fields.get("pair") ?? ""),
    centre: isZoomed ? turned([east, north]) : view.centre,
    zoom: isZoomed ? zoom : 1,
  };
}
