"""Mean-field Q-learning with one channel-wise network shared by all pairs, in JAX."""

from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
import world as w
from world import Array

Weights = dict[str, Array]
Seen = tuple[Array, ...]

HIDDEN = 32
DISCOUNT = 0.95
BATCH, UPDATE_EVERY, SYNC_EVERY = 128, 4, 100
REPLAY_SLOTS = 200
EPISODE_SLOTS = 2000
ANNEAL_SLOTS = 5000
PAIR_INPUTS = 5


@w.kernel
def pair_inputs(
    success: Array, risk: Array, rx: Array, jammers: Array, counts: Array, channel: Array, diagonal: float
) -> Array:
    x = np.empty((len(rx), PAIR_INPUTS), np.float32)
    for n in range(len(rx)):
        x[n, 0], x[n, 1], x[n, 2] = success[n], risk[n], min(counts[n, channel[n]], 3) / 2
        for j in range(w.JAMMERS):
            x[n, 3 + j] = np.sqrt(w.range_squared(jammers, j, rx, n)) / diagonal
    return x


def train(scenario: w.Scenario, slots: int, seed: int) -> Iterator[w.World]:
    """Yields the world after every slot."""
    world, rng = w.World(scenario, seed), np.random.default_rng([seed, 1])
    pairs, channels = scenario.pairs, scenario.channels
    index = np.linspace(-1, 1, channels, dtype=np.float32)
    diagonal = float(np.hypot(*world.area))
    fan_in = PAIR_INPUTS + 6

    def uniform(rows: int, columns: int, fan: int) -> jax.Array:
        return jnp.asarray(rng.uniform(-1, 1, (rows, columns)) / np.sqrt(fan), jnp.float32)

    weights = {"in": uniform(fan_in, HIDDEN, fan_in), "out": uniform(HIDDEN, 1, HIDDEN)}
    weights |= {"in_bias": jnp.zeros(HIDDEN), "out_bias": jnp.zeros(1)}

    def inputs(pair: Array, jammed: Array, counts: Array, own: Array) -> tuple[Array, list[Array]]:
        """Per pair [pairs, 5], and per pair and channel a list of arrays that broadcast to [pairs, channels]."""
        mine = (own[:, None] == jnp.arange(channels)) * 1.0
        next_in_sweep = jnp.roll(jammed, scenario.jammed_width, -1)
        cells = [jammed, next_in_sweep, index, mine, jnp.minimum(counts, 3) / 2, jnp.minimum(counts, 1)]
        return pair, cells

    def q_all(weights: Weights, seen: Seen) -> Array:
        """Unrolled over the hidden units: XLA fuses this, about 3x faster than the matrix products."""
        pair, cells = inputs(*seen)
        shared, per_cell = pair @ weights["in"][:PAIR_INPUTS] + weights["in_bias"], weights["in"][PAIR_INPUTS:]
        return weights["out_bias"] + sum(
            weights["out"][h, 0]
            * jax.nn.relu(shared[:, h, None] + sum(c * per_cell[k, h] for k, c in enumerate(cells)))
            for h in range(HIDDEN)
        )

    def q_taken(weights: Weights, seen: Seen, action: Array) -> Array:
        pair, cells = inputs(*seen)
        taken = [jnp.broadcast_to(c, (BATCH, channels))[jnp.arange(BATCH), action, None] for c in cells]
        hidden = jax.nn.relu(jnp.concatenate([pair, *taken], 1) @ weights["in"] + weights["in_bias"])
        return (hidden @ weights["out"] + weights["out_bias"])[:, 0]

    @jax.jit
    def choose(weights: Weights, seen: Seen, draws: Array, temperature: float) -> Array:
        cumulative = jnp.cumsum(jax.nn.softmax(q_all(weights, seen) / temperature), -1)
        return jnp.minimum((cumulative < draws[:, None]).sum(-1), channels - 1)

    optimiser = optax.adam(1e-3)

    @jax.jit
    def update(
        weights: Weights, target: Weights, state: Any, seen: Seen, action: Array, reward: Array, then: Seen
    ) -> tuple[Weights, Any]:
        goal = reward + DISCOUNT * q_all(target, then).max(-1)
        gradient = jax.grad(lambda p: ((q_taken(p, seen, action) - goal) ** 2).mean())(weights)
        step, state = optimiser.update(gradient, state)
        return optax.apply_updates(weights, step), state

    def observe() -> tuple[Array, ...]:
        counts = world.counts
        pair = pair_inputs(world.success, world.risk, world.rx, world.jammers, counts, world.channel, diagonal)
        return pair, world.jammed, counts, world.channel.astype(np.int32)

    def recall(slot: Array, pair: Array) -> tuple[Array, ...]:
        return tuple(part[slot] if k == 1 else part[slot, pair] for k, part in enumerate(replay))

    target, state, mean_reward = weights, optimiser.init(weights), 0.0
    replay = [np.zeros((REPLAY_SLOTS, *part.shape), part.dtype) for part in observe()]
    actions, rewards = np.zeros((REPLAY_SLOTS, pairs), np.int32), np.zeros((REPLAY_SLOTS, pairs), np.float32)
    for t in range(slots):
        if t and t % EPISODE_SLOTS == 0:
            world.reset()
        seen, at, progress = observe(), t % REPLAY_SLOTS, min(1.0, t / ANNEAL_SLOTS)
        for store, part in zip(replay, seen):
            store[at] = part
        wanted = np.asarray(choose(weights, seen, rng.random(pairs, np.float32), 0.1 * 0.1**progress))
        revises = rng.random(pairs) < 0.2 + 0.3 * progress
        actions[at] = np.where(revises, wanted, world.channel)
        rewards[at] = world.step(actions[at].astype(np.int64))
        mean_reward += (float(rewards[at].mean()) - mean_reward) * max(0.01, 1 / (t + 1))
        if t >= 8 and t % UPDATE_EVERY == 0:
            when = rng.integers(max(0, t - REPLAY_SLOTS + 1), t, BATCH)
            when -= (when + 1) % EPISODE_SLOTS == 0  # an episode's last slot has no stored successor
            when = np.where(when > t - REPLAY_SLOTS, when, when + 2)
            now, then, who = when % REPLAY_SLOTS, (when + 1) % REPLAY_SLOTS, rng.integers(0, pairs, BATCH)
            batch = recall(now, who), actions[now, who], rewards[now, who] - mean_reward, recall(then, who)
            weights, state = update(weights, target, state, *batch)
        if t % SYNC_EVERY == 0:
            target = weights
        yield world
