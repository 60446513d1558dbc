// The episode, from the arrays that recording.rs packs into the page.

const size = JSON.parse(document.body.dataset.sizes);

/** The causes of failure, in the order of their codes from 1. */
const CAUSES = ["jamming", "another pair", "an incumbent", "fading", "a weak link"];
const IN_A_FADE = 128;
const IDLE = 0x8000;

function decode(text) {
  const chars = atob(text);
  const bytes = new Uint8Array(chars.length);
  for (let at = 0; at < chars.length; at++) bytes[at] = chars.charCodeAt(at);
  return bytes;
}

/** Numbers that are kept as 16-bit shares of the way from their least to their greatest. */
function unpack(text) {
  const fields = text.split(" ");
  const [low, high] = fields.slice(0, 2).map(Number);
  const shares = new Uint16Array(decode(fields[2]).buffer);
  return { low, high, at: (index) => low + ((high - low) * shares[index]) / 65535 };
}

const eastM = unpack(document.body.dataset.east);
const northM = unpack(document.body.dataset.north);
const othersM = new Float32Array(decode(document.body.dataset.others).buffer);

/** The [east, north] of a pair's transmitter, and that of its receiver. */
function endsOf(pair, when) {
  const first = 2 * (when * size.pairs + pair);
  return [first, first + 1].map((at) => [eastM.at(at), northM.at(at)]);
}

/** Each jammer, incumbent and listener, with its place. */
function othersAt(when) {
  const count = size.jammers + size.incumbents + size.listeners;
  return Array.from({ length: count }, (_, other) => ({
    kind: other < size.jammers ? "jammer" : other < size.jammers + size.incumbents ? "incumbent" : "listener",
    place: [...othersM.subarray(2 * (when * count + other), 2 * (when * count + other + 1))],
  }));
}

/** What one policy did. */
class Play {
  constructor(data) {
    this.channels = new Uint16Array(decode(data.channels).buffer);
    this.causes = decode(data.causes);
    this.scores = { reward: unpack(data.reward), throughput: unpack(data.throughput), risk: unpack(data.risk) };
    this.jamming = decode(data.jamming);
    this.occupied = decode(data.occupied);
    this.levels = decode(data.levels);
    this.queues = new Uint32Array(decode(data.queues).buffer);
    /** For each slot and channel, the pairs that sent on it. */
    this.users = new Uint32Array(size.slots * size.channels);
    this.channels.forEach((channel, at) => {
      if (channel < IDLE) this.users[Math.floor(at / size.pairs) * size.channels + channel]++;
    });
  }

  /** A pair in a slot. Its `cause` is an index into `CAUSES`, or -1 if it did not fail. */
  stateOf(pair, when) {
    const at = when * size.pairs + pair;
    const channel = this.channels[at] % IDLE;
    const lastChannel = when > 0 ? this.channels[at - size.pairs] % IDLE : size.openingChannels[pair];
    return {
      channel,
      lastChannel,
      isIdle: this.channels[at] >= IDLE,
      hasHopped: channel !== lastChannel,
      cause: (this.causes[at] % IN_A_FADE) - 1,
      isInAFade: this.causes[at] >= IN_A_FADE,
      level: this.levels[at] ?? 0,
      queued: this.queues[at],
    };
  }

  /** For each slot, the means over some pairs: of the scores, and of the shares that failed, hopped or were idle. */
  seriesOf(pairs) {
    const zeros = () => new Float32Array(size.slots);
    const series = { reward: zeros(), throughput: zeros(), risk: zeros(), hops: zeros(), idle: zeros() };
    series.failures = CAUSES.map(zeros);
    const share = 1 / pairs.length;
    const scores = Object.entries(this.scores);
    for (let when = 0; when < size.slots; when++) {
      for (const pair of pairs) {
        const { isIdle, hasHopped, cause } = this.stateOf(pair, when);
        for (const [name, values] of scores) series[name][when] += share * values.at(when * size.pairs + pair);
        series.hops[when] += share * hasHopped;
        series.idle[when] += share * isIdle;
        if (cause >= 0) series.failures[cause][when] += share;
      }
    }
    return series;
  }
}
