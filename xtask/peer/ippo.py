"""IPPO with one actor and one critic shared by all pairs, in JAX. Each update is a single jitted call."""

from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
import world as w
from jax.flatten_util import ravel_pytree
from learner import EPISODE_SLOTS, HIDDEN, PAIR_INPUTS, pair_inputs
from world import Array

Weights = dict[str, Array]

DISCOUNT, GAE_LAMBDA, CLIP, ENTROPY_WEIGHT, RATE = 0.5, 0.9, 0.2, 0.01, 3e-3
ROLLOUT_SLOTS, BATCH, EPOCHS = 32, 512, 2
CHANNEL_INPUTS = 6


@w.kernel
def _fill_cells(cells: Array, jammed: Array, width: int, counts: Array, own: Array) -> None:
    """Writes the inputs of each pair's channels, as (pairs, inputs, channels)."""
    pairs, channels = counts.shape
    next_in_sweep, index = np.roll(jammed, width), np.linspace(-1, 1, channels)
    for n in range(pairs):
        for m in range(channels):
            cells[n, 0, m], cells[n, 1, m], cells[n, 2, m] = jammed[m], next_in_sweep[m], index[m]
            cells[n, 3, m], cells[n, 4, m], cells[n, 5, m] = m == own[n], min(counts[n, m], 3) / 2, min(counts[n, m], 1)


@w.kernel
def _draw(logits: Array, action: Array, log_probability: Array) -> None:
    """Draws each pair's channel from the softmax of its logits."""
    odds = np.empty(logits.shape[1], np.float32)
    for n, row in enumerate(logits):
        highest = row.max()
        for m in range(len(row)):
            odds[m] = np.exp(row[m] - highest)
        total = odds.sum()
        left, m = np.random.random() * total - odds[0], 0
        while left > 0 and m < len(row) - 1:
            m += 1
            left -= odds[m]
        action[n], log_probability[n] = m, row[m] - highest - np.log(total)


def logits_unrolled(weights: Weights, pair: Array, cells: Array) -> Array:
    """For acting. Of six ways to write this network, XLA runs this one's forward pass the quickest."""
    shared, per_cell = pair @ weights["in"][:PAIR_INPUTS] + weights["in_bias"], weights["in"][PAIR_INPUTS:]
    return sum(
        weights["out"][h]
        * jax.nn.relu(shared[:, h, None] + sum(cells[:, k] * per_cell[k, h] for k in range(CHANNEL_INPUTS)))
        for h in range(HIDDEN)
    )


def logits_by_products(weights: Weights, pair: Array, cells: Array) -> Array:
    """The same for learning, where this way is the quickest."""
    shared, per_cell = pair @ weights["in"][:PAIR_INPUTS] + weights["in_bias"], weights["in"][PAIR_INPUTS:]
    return jax.nn.relu(jnp.einsum("nkc,kh->nch", cells, per_cell) + shared[:, None]) @ weights["out"]


def value(weights: Weights, summary: Array) -> Array:
    hidden = jax.nn.relu(summary @ weights["critic_in"] + weights["critic_in_bias"])
    return hidden @ weights["critic_out"] + weights["critic_out_bias"]


def loss(weights: Weights, batch: tuple[Array, ...]) -> Array:
    pair, cells, summary, action, old_log_probability, advantage, target = batch
    log_policy = jax.nn.log_softmax(logits_by_products(weights, pair, cells))
    ratio = jnp.exp(jnp.take_along_axis(log_policy, action[:, None], 1)[:, 0] - old_log_probability)
    gain = jnp.minimum(ratio * advantage, jnp.clip(ratio, 1 - CLIP, 1 + CLIP) * advantage)
    entropy = -(jnp.exp(log_policy) * log_policy).sum(-1)
    return ((value(weights, summary) - target) ** 2 - gain - ENTROPY_WEIGHT * entropy).mean()


def train(scenario: w.Scenario, slots: int, seed: int) -> Iterator[w.World]:
    """Yields the world after every slot."""
    world, rng = w.World(scenario, seed), np.random.default_rng([seed, 1])
    pairs, channels, fan_in = scenario.pairs, scenario.channels, PAIR_INPUTS + CHANNEL_INPUTS
    diagonal = float(np.hypot(*world.area))
    n_samples = ROLLOUT_SLOTS * pairs
    n_batches = -(-n_samples // BATCH)

    def uniform(*shape: int) -> jax.Array:
        return jnp.asarray(rng.uniform(-1, 1, shape) / np.sqrt(shape[0]), jnp.float32)

    named = {"in": uniform(fan_in, HIDDEN), "in_bias": jnp.zeros(HIDDEN), "out": uniform(HIDDEN)}
    named |= {"critic_in": uniform(fan_in, HIDDEN), "critic_in_bias": jnp.zeros(HIDDEN)}
    named |= {"critic_out": uniform(HIDDEN), "critic_out_bias": jnp.zeros(())}
    # One vector is quicker to hand to a jitted call than seven arrays.
    weights, by_name = ravel_pytree(named)
    optimiser = optax.adam(RATE)

    @jax.jit
    def logits(weights: Array, pair: Array, cells: Array) -> Array:
        return logits_unrolled(by_name(weights), pair, cells)

    @jax.jit
    def update(weights: Array, state: Any, rollout: tuple[Array, ...], batches: Array) -> tuple[Array, Any]:
        pair, cells, action, log_probability, reward = rollout
        summary = jnp.concatenate([pair, cells.mean(-1)], -1)
        values = value(by_name(weights), summary)

        def look_back(ahead: Array, error: Array) -> tuple[Array, Array]:
            return (error + DISCOUNT * GAE_LAMBDA * ahead,) * 2

        errors = reward + DISCOUNT * values[1:] - values[:-1]
        advantage = jax.lax.scan(look_back, jnp.zeros(pairs), errors, reverse=True)[1]
        normalised = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
        parts = (pair, cells, summary, action, log_probability, normalised, advantage + values[:-1])
        samples = [part.reshape(-1, *part.shape[2:]) for part in parts]

        def step(carry: tuple[Array, Any], chosen: Array) -> tuple[tuple[Array, Any], None]:
            batch = tuple(part.at[chosen].get(mode="promise_in_bounds") for part in samples)
            change, state = optimiser.update(jax.grad(lambda flat: loss(by_name(flat), batch))(carry[0]), carry[1])
            return (carry[0] + change, state), None

        return jax.lax.scan(step, (weights, state), batches)[0]

    state, mean_reward = optimiser.init(weights), 0.0
    pair = np.zeros((ROLLOUT_SLOTS + 1, pairs, PAIR_INPUTS), np.float32)
    cells = np.zeros((ROLLOUT_SLOTS + 1, pairs, CHANNEL_INPUTS, channels), np.float32)
    action = np.zeros((ROLLOUT_SLOTS, pairs), np.int32)
    log_probability, reward = np.zeros((2, ROLLOUT_SLOTS, pairs), np.float32)

    def observe(at: int) -> None:
        pair[at] = pair_inputs(
            world.success, world.risk, world.rx, world.jammers, world.counts, world.channel, diagonal
        )
        _fill_cells(cells[at], world.jammed, scenario.jammed_width, world.counts, world.channel)

    for t in range(slots):
        at = t % ROLLOUT_SLOTS
        if at == 0 and world.slot > EPISODE_SLOTS:
            world.reset()
        observe(at)
        _draw(np.asarray(logits(weights, pair[at], cells[at])), action[at], log_probability[at])
        reward[at] = world.step(action[at].astype(np.int64))
        if at == ROLLOUT_SLOTS - 1:
            observe(ROLLOUT_SLOTS)
            mean_reward += (float(reward.mean()) - mean_reward) * max(0.3, ROLLOUT_SLOTS / (t + 1))
            orders = [rng.permutation(n_samples)[: n_samples // n_batches * n_batches] for _ in range(EPOCHS)]
            batches = np.concatenate(orders).astype(np.int32).reshape(EPOCHS * n_batches, -1)
            rollout = (pair, cells, action, log_probability, reward - mean_reward)
            weights, state = jax.block_until_ready(update(weights, state, rollout, batches))
        yield world
