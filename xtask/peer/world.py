"""The slot model in Numba: what the simulator is timed against."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numba as nb
import numpy as np

Array = Any  # NumPy, Numba and JAX arrays alike

ALTITUDE_M = 80.0
GAIN_AT_1M = (299_792_458 / (4 * math.pi * 2e9)) ** 2  # transmit and jammer power are 1 W
NOISE_W = 10**-14.5
DECODE_SINR = 10**0.5
RISK_MIDPOINT_DB = 5.0
COVERTNESS_WEIGHT = 0.5
SLOT_S = 0.1
SPEED_M_S = 10.0
DWELL_SLOTS = 1.93
JAMMERS = 2
kernel = nb.njit(cache=True, fastmath=True)


@dataclass(frozen=True)
class Scenario:
    pairs: int = 100
    channels: int = 80
    width_m: float = 500.0
    depth_m: float = 250.0
    exponent: float = 3.6
    radius_m: float = 150.0
    all_interference: bool = False
    max_bits_per_hz: float = 1e9
    jammed_width: int = 1
    circling: bool = False


PRESETS = {
    "paper": Scenario(),
    "open-air": Scenario(exponent=2.2, all_interference=True, max_bits_per_hz=8.0),
}
PRESETS["contested"] = replace(PRESETS["open-air"], jammed_width=10)


@kernel
def seed_kernels(seed: int) -> None:
    np.random.seed(seed)


@kernel
def los_probability(height: float, ground_range: float) -> float:
    degrees = math.degrees(math.atan2(height, ground_range))
    return 1 / (1 + 9.61 * math.exp(-0.16 * (degrees - 9.61)))


@kernel
def fading_power(p: float) -> float:
    spread = (1 - p) * math.sqrt(0.5)
    return (p + spread * np.random.standard_normal()) ** 2 + (spread * np.random.standard_normal()) ** 2


@kernel
def range_squared(a: Array, i: int, b: Array, j: int) -> float:
    return max((a[i, 0] - b[j, 0]) ** 2 + (a[i, 1] - b[j, 1]) ** 2, 1.0)


@kernel
def gain(range2: float, exponent: float) -> float:
    return GAIN_AT_1M * range2 ** (-exponent / 2)


@kernel
def listener_link(points: Array, i: int, listener: Array, exponent: float) -> tuple[float, float]:
    """Mean path gain and line-of-sight probability from an airborne point to the listener."""
    range2 = range_squared(points, i, listener, 0)
    return gain(range2 + ALTITUDE_M**2, exponent), los_probability(ALTITUDE_M, math.sqrt(range2))


@kernel
def throughput(sinr: float, full_rate: float, cap: float) -> float:
    return min(math.log2(1 + sinr), cap) / full_rate if sinr >= DECODE_SINR else 0.0


@kernel
def risk(sinr_db: float) -> float:
    return 1 / (1 + math.exp(min(RISK_MIDPOINT_DB - sinr_db, 80.0)))


@kernel
def fly(tx: Array, rx: Array, offset: Array, speed: Array, heading: Array, mean_heading: Array, area: Array) -> None:
    """One Gauss-Markov step with memory 0.8, reflected at the walls."""
    for n in range(len(tx)):
        speed[n] = 0.8 * speed[n] + 0.2 * SPEED_M_S + 0.6 * 2.0 * np.random.standard_normal()
        heading[n] = 0.8 * heading[n] + 0.2 * mean_heading[n] + 0.6 * 0.3 * np.random.standard_normal()
        tx[n, 0] += speed[n] * SLOT_S * math.cos(heading[n])
        tx[n, 1] += speed[n] * SLOT_S * math.sin(heading[n])
        for axis in range(2):
            if not 0 <= tx[n, axis] <= area[axis]:
                tx[n, axis] = -tx[n, axis] if tx[n, axis] < 0 else 2 * area[axis] - tx[n, axis]
                mirror = math.pi if axis == 0 else 0.0
                heading[n], mean_heading[n] = mirror - heading[n], mirror - mean_heading[n]
            rx[n, axis] = min(max(tx[n, axis] + offset[n, axis], 0.0), area[axis])


@kernel
def jammer_positions(start: Array, bearing: Array, slot: int, area: Array, circling: bool) -> Array:
    flown = SPEED_M_S * SLOT_S * slot
    at = np.empty((JAMMERS, 2))
    for j in range(JAMMERS):
        angle = bearing[j] + (flown / 100 if circling else 0.0)
        for axis, direction in enumerate((math.cos(angle), math.sin(angle))):
            folded = (start[j, axis] + flown * direction) % (2 * area[axis])
            at[j, axis] = area[axis] / 2 + 100 * direction if circling else area[axis] - abs(folded - area[axis])
    return at


@kernel
def sweep(first: Array, phase: Array, slot: int, width: int, channels: int) -> tuple[Array, Array]:
    """Each jammer's share of the slot on each channel, and the channels jammed as the slot ends."""
    share, sensed = np.zeros((JAMMERS, channels)), np.zeros(channels, np.float32)
    for j in range(JAMMERS):
        begin, end = slot / DWELL_SLOTS + phase[j], (slot + 1) / DWELL_SLOTS + phase[j]
        before = min(1.0, (math.floor(begin) + 1 - begin) * DWELL_SLOTS)
        for k in range(width):
            share[j, (first[j] + int(begin) * width + k) % channels] += before
            share[j, (first[j] + int(end) * width + k) % channels] += 1 - before
            sensed[(first[j] + int(end) * width + k) % channels] = 1
    return share, sensed


@kernel
def neighbour_counts(tx: Array, rx: Array, channel: Array, channels: int, radius: float) -> Array:
    counts = np.zeros((len(tx), channels), np.float32)
    x, y = tx[:, 0].astype(np.float32), tx[:, 1].astype(np.float32)
    near = np.empty(len(tx), np.float32)
    for n in range(len(tx)):
        at_x, at_y, limit = np.float32(rx[n, 0]), np.float32(rx[n, 1]), np.float32(radius**2)
        for i in range(len(tx)):
            near[i] = (x[i] - at_x) ** 2 + (y[i] - at_y) ** 2 <= limit
        near[n] = 0
        for i in range(len(tx)):
            counts[n, np.uint64(channel[i])] += near[i]
    return counts


@kernel
def transmit(
    tx: Array,
    rx: Array,
    channel: Array,
    jammers: Array,
    share: Array,
    listener: Array,
    exponent: float,
    reach: float,
    cap: float,
) -> Array:
    """Rows: throughput, success, risk, listener SINR in dB."""
    pairs, channels = len(tx), share.shape[1]
    out = np.zeros((4, pairs))
    level = los_probability(0.0, 1.0)
    first, following = np.full(channels, -1), np.empty(pairs, np.int64)
    heard, heard_total = np.empty(pairs), np.full(channels, NOISE_W)
    for n in range(pairs):
        following[n], first[channel[n]] = first[channel[n]], n
        mean, p = listener_link(tx, n, listener, exponent)
        heard[n] = mean * fading_power(p)
        heard_total[channel[n]] += heard[n]
    for j in range(JAMMERS):
        mean, p = listener_link(jammers, j, listener, exponent)
        for m in range(channels):
            if share[j, m] > 0:
                heard_total[m] += share[j, m] * mean * fading_power(p)
    for n in range(pairs):
        m, noise = channel[n], NOISE_W
        for j in range(JAMMERS):
            if share[j, m] > 0:
                noise += share[j, m] * gain(range_squared(jammers, j, rx, n), exponent) * fading_power(level)
        i = first[m]
        while i >= 0:
            range2 = range_squared(tx, i, rx, n)
            if i != n and range2 <= reach**2:
                noise += gain(range2, exponent) * fading_power(level)
            i = following[i]
        own = gain(range_squared(tx, n, rx, n), exponent)
        signal = own * fading_power(level)
        full_rate = min(math.log2(1 + own * (level**2 + (1 - level) ** 2) / NOISE_W), cap)
        out[0, n] = throughput(signal / noise, full_rate, cap)
        out[1, n] = signal / noise >= DECODE_SINR
        out[3, n] = 10 * math.log10(heard[n] / max(heard_total[m] - heard[n], NOISE_W))
        out[2, n] = risk(out[3, n])
    return out


class World:
    def __init__(self, scenario: Scenario, seed: int) -> None:
        self.scenario = scenario
        self.area = np.array([scenario.width_m, scenario.depth_m])
        self.listener = self.area[None] / 2
        self.reach = 1e9 if scenario.all_interference else scenario.radius_m
        self.rng = np.random.default_rng(seed)
        seed_kernels(seed)
        self.reset()

    def reset(self) -> None:
        rng, pairs = self.rng, self.scenario.pairs
        self.tx = rng.random((pairs, 2)) * self.area
        self.rx = self.tx.copy()
        bearing = rng.uniform(0, 2 * np.pi, pairs)
        self.offset = rng.uniform(20, 50, (pairs, 1)) * np.c_[np.cos(bearing), np.sin(bearing)]
        self.speed = np.full(pairs, SPEED_M_S)
        self.mean_heading = rng.uniform(0, 2 * np.pi, pairs)
        self.heading = self.mean_heading.copy()
        self.jammer_start = rng.random((JAMMERS, 2)) * self.area
        self.jammer_bearing = rng.uniform(0, 2 * np.pi, JAMMERS)
        self.first_jammed = rng.integers(0, self.scenario.channels, JAMMERS)
        self.phase = rng.random(JAMMERS)
        self.slot = 0
        self.step(rng.integers(0, self.scenario.channels, pairs))

    def jamming(self, slot: int) -> tuple[Array, Array]:
        return sweep(self.first_jammed, self.phase, slot, self.scenario.jammed_width, self.scenario.channels)

    def step(self, channel: Array) -> Array:
        s = self.scenario
        self.slot += 1
        self.channel = channel
        fly(self.tx, self.rx, self.offset, self.speed, self.heading, self.mean_heading, self.area)
        self.jammers = jammer_positions(self.jammer_start, self.jammer_bearing, self.slot, self.area, s.circling)
        share, self.jammed = self.jamming(self.slot)
        self.throughput, self.success, self.risk, self.listener_db = transmit(
            self.tx, self.rx, channel, self.jammers, share, self.listener,
            s.exponent, self.reach, s.max_bits_per_hz,
        )  # fmt: skip
        self.counts = neighbour_counts(self.tx, self.rx, channel, s.channels, s.radius_m)
        self.reward = self.throughput - COVERTNESS_WEIGHT * self.risk
        return self.reward
