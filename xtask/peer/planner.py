"""The central planner in Numba."""

import math

import numpy as np
import world as w
from world import Array

FADING_SAMPLES = 24


@w.kernel
def _value(
    members: Array,
    size: int,
    gains: Array,
    jamming: Array,
    heard: Array,
    cover: float,
    fading: Array,
    full_rate: Array,
    cap: float,
) -> float:
    """Summed reward of the pairs on one channel, averaged over the fading samples."""
    value = 0.0
    for s in range(FADING_SAMPLES):
        total = cover + w.NOISE_W
        for a in range(size):
            total += heard[s, members[a]]
        for a in range(size):
            n = members[a]
            noise = w.NOISE_W + jamming[n]
            for b in range(size):
                if b != a:
                    noise += gains[members[b], n] * fading[s, (7 * members[b] + n + 1) % len(gains)]
            value += w.throughput(gains[n, n] * fading[s, n] / noise, full_rate[n], cap)
            value -= w.COVERTNESS_WEIGHT * w.risk(10 * math.log10(heard[s, n] / max(total - heard[s, n], w.NOISE_W)))
    return value / FADING_SAMPLES


@w.kernel
def _improve(
    channel: Array,
    tx: Array,
    rx: Array,
    jammers: Array,
    share: Array,
    listener: Array,
    exponent: float,
    reach: float,
    cap: float,
    fading: Array,
    order: Array,
) -> Array:
    pairs, channels = len(tx), share.shape[1]
    gains, heard, full_rate = np.zeros((pairs, pairs)), np.empty((FADING_SAMPLES, pairs)), np.empty(pairs)
    jamming, cover = np.zeros((channels, pairs)), np.zeros(channels)
    for n in range(pairs):
        for i in range(pairs):
            if i == n or w.range_squared(tx, i, rx, n) <= reach**2:
                gains[i, n] = 0.957 * w.gain(w.range_squared(tx, i, rx, n), exponent)
        full_rate[n] = min(math.log2(1 + gains[n, n] / w.NOISE_W), cap)
        mean, p = w.listener_link(tx, n, listener, exponent)
        for s in range(FADING_SAMPLES):
            heard[s, n] = mean * w.fading_power(p)
        for j in range(w.JAMMERS):
            jamming[:, n] += share[j] * w.gain(w.range_squared(jammers, j, rx, n), exponent)
    for j in range(w.JAMMERS):
        mean, p = w.listener_link(jammers, j, listener, exponent)
        cover += share[j] * mean * (p**2 + (1 - p) ** 2)
    members, size = np.zeros((channels, pairs + 1), np.int64), np.zeros(channels, np.int64)
    for n in range(pairs):
        members[channel[n], size[channel[n]]] = n
        size[channel[n]] += 1

    def value(m: int, extra: int) -> float:
        return _value(members[m], size[m] + extra, gains, jamming[m], heard, cover[m], fading, full_rate, cap)

    values = np.array([value(m, 0) for m in range(channels)])
    for n in order:
        old = channel[n]
        size[old] -= 1
        members[old, np.argmax(members[old] == n)] = members[old, size[old]]
        values[old] = value(old, 0)
        joined = np.empty(channels)
        for m in range(channels):
            members[m, size[m]] = n
            joined[m] = value(m, 1)
        new = channel[n] = np.argmax(joined - values)
        values[new] = joined[new]
        size[new] += 1
    return channel


def planner(world: w.World) -> Array:
    """One pass of local search on the expected total reward. Sees positions and the coming jamming, not the fading."""
    s, rng = world.scenario, world.rng
    quantiles = -np.log(1 - (np.arange(FADING_SAMPLES) + 0.5) / FADING_SAMPLES)
    fading = rng.permuted(np.repeat(quantiles[:, None], s.pairs, 1), axis=0)
    return _improve(
        world.channel.copy(), world.tx, world.rx, world.jammers, world.jamming(world.slot + 1)[0],
        world.listener, s.exponent, world.reach, s.max_bits_per_hz, fading, rng.permutation(s.pairs),
    )  # fmt: skip
