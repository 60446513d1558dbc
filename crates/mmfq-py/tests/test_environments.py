import threading
import time
import warnings

import numpy as np
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test

import mmfq

SMALL = {"swarm.pairs": 7, "spectrum.channels": 5, "episode.slots": 30}
ODD = SMALL | {
    "swarm.power_levels_db": [0, -10, -20],
    "sensing": {"false_alarm_probability": 0.2, "jammer_distance_noise_m": 900, "risk_noise": 1},
}
LONELY = {"swarm.pairs": 1, "spectrum.channels": 1, "episode.slots": 1, "jammers.count": 0, "listeners": []}


def play(env, seed):
    rng, (observation, _) = np.random.default_rng(0), env.reset(seed=seed)
    steps = [(observation,)]
    while env.agents:
        steps.append(env.step({agent: rng.integers(env.action_space(agent).n) for agent in env.agents}))
        assert env.state_space.contains(env.state())
    return steps


@pytest.mark.parametrize("changes", [SMALL, ODD, LONELY])
def test_pettingzoo_accepts_it_and_whole_episodes_stay_in_their_spaces(changes):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        parallel_api_test(mmfq.parallel_env("paper", set=changes), num_cycles=20)
        parallel_seed_test(lambda: mmfq.parallel_env("paper", set=changes))
    env = mmfq.parallel_env("paper", set=changes)
    steps = play(env, 1)
    assert all(env.observation_space(agent).contains(row) for step in steps for agent, row in step[0].items())
    assert [all(step[3].values()) for step in steps[1:]] == [False] * (changes["episode.slots"] - 1) + [True]
    assert not any(ended for step in steps[1:] for ended in step[2].values())


def test_a_seed_repeats_a_whole_episode_and_the_next_differs():
    env = mmfq.parallel_env("contested", set=SMALL)
    first, following, again, other = (play(env, seed) for seed in (4, None, 4, 5))
    np.testing.assert_equal(first, again)
    assert first[-1][1] != following[-1][1] and first[-1][1] != other[-1][1]


def first_rows(env, **arguments):
    return np.array(list(env.reset(**arguments)[0].values())).tobytes()


def test_unseeded_environments_differ_and_say_which_seed_repeats_them():
    envs = [mmfq.parallel_env("paper", set=SMALL) for _ in range(8)]
    assert envs[0].np_random_seed is None
    played = [(first_rows(env), first_rows(env)) for env in envs]
    assert len({rows for both in played for rows in both}) == 16
    again = mmfq.parallel_env("paper", set=SMALL, seed=envs[3].np_random_seed)
    assert (first_rows(again), first_rows(again)) == played[3]


def test_the_seed_argument_is_the_first_resets_seed():
    given, late = mmfq.parallel_env("paper", set=SMALL, seed=5), mmfq.parallel_env("paper", set=SMALL)
    assert [first_rows(given), first_rows(given)] == [first_rows(late, seed=5), first_rows(late)]
    assert first_rows(given, seed=6) == first_rows(late, seed=6) != first_rows(late, seed=5)
    worlds = mmfq.Worlds("paper", set=SMALL, seed=5)
    assert first_rows(given, seed=5, options={"episode": 3}) == worlds.reset(episode=3).vector().tobytes()


def test_reset_gives_the_infos_of_the_opening_slot():
    env = mmfq.parallel_env("paper", set=SMALL, seed=1)
    observation, infos = env.reset()
    assert infos.keys() == observation.keys()
    for agent, (success, risk, *_) in observation.items():
        assert (infos[agent]["throughput"] > 0, infos[agent]["risk"]) == (success, risk)
    after_step = env.step(dict.fromkeys(env.agents, 0))[4]
    assert [list(info) for info in (infos["pair_0"], after_step["pair_0"])] == [["throughput", "risk"]] * 2


def test_sensed_power_ends_the_row_only_when_asked_for():
    plain, sensing = (mmfq.parallel_env("paper", set=SMALL, seed=2, sensed_power=flag) for flag in (False, True))
    observation = mmfq.Worlds("paper", set=SMALL, seed=2, sensed_power=True).reset()
    row = plain.reset()[0]["pair_4"]
    np.testing.assert_equal(observation.vector()[0, 4], row)
    np.testing.assert_equal(
        sensing.reset()[0]["pair_4"], [*row, *observation.sensed_power_db[0, 4], observation.own_snr_db[0, 4]]
    )
    with pytest.raises(ValueError, match="holds no sensed power"):
        mmfq.Worlds("paper", set=SMALL).reset().vector(sensed_power=True)


EDGES = {
    "lonely": LONELY,
    "noisy": ODD | {"sensing": {"jammer_distance_noise_m": 100_000, "sensed_power_noise_db": 100}},
    "crowded": {"area": {"width_m": 1, "depth_m": 1}, "swarm": {"link_min_m": 0, "link_max_m": 0, "height_m": 0}}
    | {"spectrum.channels": 1, "propagation.fading": "none", "risk.model": "energy-detector"},
    "groups": {"swarm.groups": [{"pairs": 2, "power_w": 50, "height_m": 900, "link_max_m": 250}]},
    "quick hops": {"jammers": {"width_channels": 5, "dwell_slots": 0.0013, "path": "circle", "height_m": 3000}},
    "far listeners": {
        "listeners": [{"x_m": -4000, "y_m": 9000}, {"path": "circle", "circle_radius_m": 700, "speed_m_s": 1000}]
    },
    "logs": {"jammers.count": 1, "jammers.traces": ["climb.csv"], "listeners": [{"trace": "leave.csv"}]}
    | {"swarm.pairs": 1, "swarm.traces": ["dive.csv"], "episode.slot_s": 3},
}


@pytest.mark.parametrize("edge", EDGES)
def test_bounds_are_finite_and_hold(edge, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ends = {"climb": ("0,0,80", "500,250,900"), "dive": ("0,0,700", "0,0,0"), "leave": ("0,0,0", "-900,800,30")}
    for name, (start, end) in ends.items():
        (tmp_path / f"{name}.csv").write_text(f"t,x,y,z\n0,{start}\n90,{end}\n")
    env = mmfq.parallel_env("paper", set=SMALL | EDGES[edge], sensed_power=True)
    for space in (env.observation_space("pair_0"), env.state_space):
        assert space.is_bounded() and (space.low < space.high).all()
    for seed in range(5):
        assert all(
            env.observation_space(agent).contains(row) for step in play(env, seed) for agent, row in step[0].items()
        )


def test_rows_hold_what_the_arrays_do():
    observation = mmfq.Worlds("contested", 3, set=ODD).reset()
    counts = observation.neighbours.astype(np.float32)
    np.testing.assert_allclose(observation.mean_action, counts / np.maximum(counts.sum(-1, keepdims=True), 1))
    parts = [
        observation.success[..., None],
        observation.risk[..., None],
        observation.jammer_distance_m / 1000,
        np.eye(5)[observation.channel],
    ]
    parts += [observation.jammed, observation.mean_action, np.eye(3)[observation.power_level]]
    np.testing.assert_allclose(observation.vector(), np.concatenate(parts, -1), rtol=1e-6)


def test_the_picture_shows_the_listener_at_the_centre():
    env = mmfq.parallel_env("paper", render_mode="rgb_array")
    env.reset()
    picture = env.render()
    assert (picture.shape, picture.dtype, picture[160, 320].tolist()) == ((320, 640, 3), np.uint8, [0, 0, 0])


def test_a_batch_holds_the_episodes_of_single_worlds_on_any_threads():
    channels = np.random.default_rng(0).integers(0, 80, (40, 100))
    rewards = []
    for threads in (1, 3):
        worlds = mmfq.Worlds("paper", 40, seed=2, threads=threads)
        worlds.reset()
        rewards.append(worlds.step(np.asfortranarray(channels) if threads == 3 else channels)[1].reward)
    single = mmfq.Worlds("paper", seed=2)
    single.reset(episode=33)
    np.testing.assert_equal(rewards[0], rewards[1])
    np.testing.assert_equal(rewards[0][33:34], single.step(channels[33:34].tolist())[1].reward)


def test_arrays_that_were_handed_out_never_change():
    worlds = mmfq.Worlds("paper", 2, set=SMALL, sensed_power=True)
    worlds.reset()
    observation, outcome = worlds.step(np.zeros((2, 7), np.uint8))
    arrays = [
        observation.channel,
        observation.risk,
        observation.neighbours,
        observation.jammed,
        observation.sensed_power_db,
        outcome.reward,
    ]
    # A view is enough to keep its array from being used again.
    arrays.append(worlds.step(np.zeros((2, 7), int))[0].neighbours[1, 2:])
    copies = [array.copy() for array in arrays]
    for _ in range(10):
        worlds.step(np.ones((2, 7), int))
    worlds.reset()
    np.testing.assert_equal(arrays, copies)


def test_other_threads_run_during_a_step():
    worlds = mmfq.Worlds("open-air", set={"swarm.pairs": 20_000, "spectrum.channels": 1})
    worlds.reset()
    stepping = threading.Thread(target=worlds.step, args=[np.zeros((1, 20_000), int)])
    stepping.start()
    # The worlds are borrowed only during the step, so finding them so proves that this thread ran meanwhile.
    with pytest.raises(RuntimeError, match="borrowed"):
        while stepping.is_alive():
            assert worlds.scenario
            time.sleep(0.001)
    stepping.join()


@pytest.mark.parametrize(
    ("channels", "error", "message"),
    [
        (np.zeros((2, 7)), TypeError, "must be integers, not float64"),
        (np.zeros(7, int), ValueError, r"have shape \[7\]; give \[2, 7\]"),
        ([[0] * 7, [0, 0, 5, 0, 0, 0, 0]], ValueError, "hold 5 for pair 2; choose from 0 to 4"),
        (np.full((2, 7), -1), ValueError, "hold -1 for pair 0"),
    ],
)
def test_bad_actions_raise_and_move_no_world(channels, error, message):
    worlds = mmfq.Worlds("paper", 2, set=SMALL)
    with pytest.raises(RuntimeError, match="call `reset` first"):
        worlds.step(channels)
    worlds.reset()
    with pytest.raises(error, match=message):
        worlds.step(channels)
    assert worlds.step(np.zeros((2, 7), int))[0].slot == 1


def test_bad_agents_and_settings_raise():
    env = mmfq.parallel_env("paper", set=SMALL)
    env.reset()
    good = dict.fromkeys(env.agents, 0)
    for actions, error, message in [
        (good | {"pair_3": 5}, ValueError, "pair_3 chose action 5"),
        (good | {"pair_3": 0.5}, TypeError, "must be integers"),
        (good | {"eve": 0}, ValueError, "'eve' is no agent"),
        ({}, ValueError, "'pair_0' is missing"),
    ]:
        with pytest.raises(error, match=message):
            env.step(actions)
    with pytest.raises(ValueError, match="did you mean `swarm.pairs`"):
        mmfq.parallel_env("paper", set={"swarm.pair": 3})
    with pytest.raises(TypeError, match="`swarm.pairs` cannot be None"):
        mmfq.Worlds("paper", set={"swarm.pairs": None})
    with pytest.raises(ValueError, match="`count` is 0"):
        mmfq.Worlds("paper", 0)
    with pytest.raises(ValueError, match="`seed` is -1; set it between 0 and"):
        env.reset(seed=-1)


def test_large_arrays_that_are_kept_are_never_written_over():
    names = ["neighbours", "sensed_power_db", "heard_pairs", "heard_risk"]
    changes = {"swarm.pairs": 30, "spectrum.channels": 7}
    worlds, alone = (mmfq.Worlds("paper", count, set=changes, sensed_power=True) for count in (3, 1))
    worlds.reset()
    alone.reset(episode=2)
    kept = []
    for slot, channels in enumerate(np.random.default_rng(0).integers(0, 7, (12, 3, 30))):
        seen, want = worlds.step(channels)[0], alone.step(channels[2:])[0]
        views = [(getattr(seen, name)[2], getattr(want, name)[0].copy()) for name in names]
        assert all(np.array_equal(view, values) and values.any() for view, values in views)
        kept += views if slot % 4 == 0 else []
    assert all(np.array_equal(view, values) for view, values in kept)


def test_arrays_are_used_again_only_once_nothing_refers_to_them():
    worlds = mmfq.Worlds("bursty", 3, sensed_power=True)
    twin, rng = mmfq.Worlds("bursty", 3, sensed_power=True), np.random.default_rng(0)
    worlds.reset()
    twin.reset()
    views, wanted, everything = [], [], []
    for slot in range(12):
        channels = rng.integers(0, 8, (3, 40))
        observation, outcome = worlds.step(channels)
        everything.append(twin.step(channels))
        np.testing.assert_equal(observation.vector(sensed_power=True), everything[-1][0].vector(sensed_power=True))
        np.testing.assert_equal(outcome.delivered, everything[-1][1].delivered)
        if slot % 3 == 0:
            views.append([outcome.reward[1], observation.channel[:, ::2], observation.jammed])
            wanted.append([view.copy() for view in views[-1]])
        # An array that its owner has spoilt must not come back.
        outcome.risk.flags.writeable = False
        observation.success.shape = (-1,)
    np.testing.assert_equal(views, wanted)
