"""The batched TorchRL environment and the BenchMARL task."""

import importlib.util
import pickle

import numpy as np
import pytest

import mmfq

SMALL = {"swarm.pairs": 6, "spectrum.channels": 5, "episode.slots": 20}


@pytest.mark.skipif(importlib.util.find_spec("torchrl") is not None, reason="TorchRL is installed")
def test_the_missing_extra_is_named():
    with pytest.raises(ModuleNotFoundError, match="its extra `torchrl`"):
        import mmfq.torchrl  # noqa: F401


@pytest.mark.torch
@pytest.mark.parametrize("preset", ["paper", "bursty", "half-blind", "quiet", "urban"])
@pytest.mark.parametrize("count", [1, 3])
def test_it_keeps_to_its_specs_and_plays_what_the_worlds_play(preset, count):
    from torchrl.envs.utils import check_env_specs

    from mmfq.torchrl import SwarmEnv

    options = {"set": {"episode.slots": 20}, "sensed_power": True}
    env = SwarmEnv(preset, count, with_state=True, **options)
    check_env_specs(env)
    env.set_seed(7)
    played = env.rollout(50, break_when_any_done=False)
    assert played["next", "truncated"][0, :, 0].nonzero().flatten().tolist() == [19, 39]
    assert not played["next", "terminated"].any()

    worlds = mmfq.Worlds(preset, count, seed=7, **options)
    for slot in range(50):
        if slot % 20 == 0:
            observation = worlds.reset()
        now = played[:, slot]
        assert env.observation_spec.is_in(now.select(*env.observation_spec.keys(True, True)))
        assert np.array_equal(now["pair", "observation"], observation.vector(sensed_power=True))
        assert np.array_equal(now["state"][-1], worlds.state(count - 1))
        levels, channels = np.divmod(now["pair", "action"].numpy(), observation.n_channels)
        observation, outcome = worlds.step(channels, levels)
        assert np.array_equal(now["next", "pair", "reward"][..., 0], outcome.reward)
        assert np.array_equal(now["next", "pair", "info", "risk"][..., 0], outcome.risk)
        assert np.array_equal(now["next", "pair", "observation"], observation.vector(sensed_power=True))


@pytest.mark.torch
def test_bad_calls_are_refused_and_a_pickle_goes_on_alike():
    import torch

    from mmfq.torchrl import SwarmEnv

    env = SwarmEnv("paper", 2, set=SMALL, seed=0)
    now = env.rand_action(env.reset())
    with pytest.raises(ValueError, match="reset all of them"):
        env.reset(now.clone().set("_reset", torch.tensor([[True], [False]])))
    for action in (-1, 5):
        with pytest.raises(ValueError, match=f"the action {action}; choose from 0 to 4"):
            env.step(now.clone().set(("pair", "action"), torch.full((2, 6), action)))
    seeded = SwarmEnv("paper", 2, set=SMALL, seed=1).reset(seed=0)
    assert (seeded["pair", "observation"] == now["pair", "observation"]).all()
    twin = pickle.loads(pickle.dumps(env))
    assert (twin.step(now.clone()) == env.step(now.clone())).all()


@pytest.mark.torch
@pytest.mark.parametrize(("algorithm", "with_state"), [("Mappo", False), ("Qmix", True), ("Ippo", False)])
def test_benchmarl_trains_on_the_task_and_scores_on_held_out_flights(algorithm, with_state, tmp_path):
    from benchmarl import algorithms
    from benchmarl.experiment import Callback, Experiment, ExperimentConfig
    from benchmarl.models import MlpConfig

    from mmfq.torchrl import SwarmTask

    first_rows = {}

    class Spy(Callback):
        def on_batch_collected(self, batch):
            first_rows.setdefault(False, batch["pair", "observation"][0, 0].clone())

        def on_evaluation_end(self, rollouts):
            first_rows.setdefault(True, rollouts[0]["pair", "observation"][0].clone())

    config = ExperimentConfig.get_from_yaml()
    config.loggers, config.save_folder, config.max_n_frames = ["csv"], str(tmp_path), 160
    config.on_policy_collected_frames_per_batch = config.off_policy_collected_frames_per_batch = 80
    config.on_policy_n_envs_per_worker = config.off_policy_n_envs_per_worker = 4
    config.on_policy_n_minibatch_iters = config.off_policy_n_optimizer_steps = 2
    config.on_policy_minibatch_size = config.off_policy_train_batch_size = 40
    config.evaluation_interval, config.evaluation_episodes = 80, 2
    experiment = Experiment(
        SwarmTask("paper", set=SMALL, with_state=with_state),
        getattr(algorithms, f"{algorithm}Config").get_from_yaml(),
        MlpConfig.get_from_yaml(),
        seed=3,
        config=config,
    )
    # An experiment pickles the callbacks that it is made with, which a local class cannot be.
    experiment.callbacks.append(Spy())
    experiment.run()
    assert experiment.total_frames == 160
    for held_out in (False, True):
        want = mmfq.Worlds("paper", set=SMALL, seed=3, held_out=held_out).reset().vector()[0]
        assert np.array_equal(first_rows[held_out], want), f"held out: {held_out}"
