import numpy as np
import pytest

import mmfq

SMALL = {"swarm.pairs": 7, "spectrum.channels": 5, "episode.slots": 30, "swarm.power_levels_db": [0, -10]}
COSTS = {"reward.switch_cost": 0.1, "swarm.retune_share": 0.25, "reward.energy_cost": 0.2}


def test_worlds_pay_for_switching_and_energy():
    free, costly = mmfq.Worlds("paper", 3, set=SMALL), mmfq.Worlds("paper", 3, set=SMALL | COSTS)
    free.reset()
    last = costly.reset().channel
    rng = np.random.default_rng(0)
    for _ in range(5):
        channels, levels = rng.integers(5, size=(3, 7)), rng.integers(2, size=(3, 7))
        plain, outcome = free.step(channels, levels)[1], costly.step(channels, levels)[1]
        switched = channels != last
        costs = 0.1 * switched + 0.2 * 0.1**levels
        reward = (1 - 0.25 * switched) * plain.throughput - 0.5 * plain.risk - costs
        np.testing.assert_allclose(outcome.reward, reward, atol=1e-6)
        np.testing.assert_array_equal(outcome.switched, switched)
        assert plain.switched is None
        last = channels


def test_scores_traces_and_infos_hold_switches_only_where_they_are_counted():
    score = mmfq.evaluate("random", "paper", episodes=1, set=SMALL | COSTS)
    assert score["switches"] == pytest.approx(mmfq.trace("random", "paper", set=SMALL | COSTS)["switched"].mean())
    assert score["power_w"] == 1
    assert mmfq.evaluate("random", "paper", episodes=1, set=SMALL)["switches"] is None
    assert "switched" not in mmfq.trace("random", "paper", set=SMALL)

    env = mmfq.parallel_env("paper", set=SMALL | COSTS, seed=0)
    assert env.reset()[1]["pair_0"]["switched"] == 0
    infos = [env.step(dict.fromkeys(env.agents, channel))[4]["pair_0"] for channel in (0, 1, 1)]
    assert [info["switched"] for info in infos[1:]] == [1, 0]
