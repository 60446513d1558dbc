"""BenchMARL's MAPPO and QMIX, set up with the networks and the samples that mmfq gets beside them."""

import logging
from pathlib import Path
from typing import Any

import torch
from benchmarl.algorithms import MappoConfig, QmixConfig
from benchmarl.experiment import Experiment, ExperimentConfig
from benchmarl.models import MlpConfig

LAYERS, UNITS = 2, 64
DISCOUNT = 0.5
# MAPPO goes twice through each rollout. QMIX learns from 16 slots of the whole team after every 4 slots.
ROLLOUT_SLOTS, BATCH_SLOTS, EPOCHS = 128, 32, 2
TEAM_BATCH_SLOTS, UPDATE_EVERY_SLOTS, REPLAY_SLOTS = 16, 4, 200
ENTROPY_WEIGHT = 0.01


def keys_of_mmfq(algorithm: str, pairs: int) -> dict[str, Any]:
    """The same for mmfq. Its flat network on the features `paper` has one input more than a row of the environments."""
    keys = {"network": "flat", "hidden_layers": LAYERS, "hidden_units": UNITS, "discount": DISCOUNT}
    # BenchMARL's agents have no inertia.
    keys |= {"reconsider_start": 1, "reconsider_end": 1}
    if algorithm == "mappo":
        keys |= {"update_every_slots": ROLLOUT_SLOTS, "batch_size": BATCH_SLOTS * pairs, "epochs": EPOCHS}
        keys |= {"entropy_weight": ENTROPY_WEIGHT, "gae_lambda": 0.9, "clip": 0.2, "averaging_slots": 0}
    else:
        keys |= {"update_every_slots": UPDATE_EVERY_SLOTS, "batch_size": TEAM_BATCH_SLOTS, "replay_slots": REPLAY_SLOTS}
    return {f"train.{key}": value for key, value in keys.items()}


def experiment(algorithm: str, task: Any, folder: Path, *, worlds: int, slots: int, rate: float, seed: int) -> Any:
    """`slots` counts those of all worlds. It neither logs nor scores along the way."""
    torch.set_num_threads(1)
    logging.getLogger("torchrl").setLevel(logging.WARNING)
    config = ExperimentConfig.get_from_yaml()
    config.loggers, config.create_json, config.evaluation, config.render = [], False, False, False
    config.save_folder, config.max_n_frames, config.gamma, config.lr = str(folder), slots, DISCOUNT, rate
    config.evaluation_interval = ROLLOUT_SLOTS
    config.on_policy_n_envs_per_worker = config.off_policy_n_envs_per_worker = worlds
    config.on_policy_collected_frames_per_batch = config.off_policy_collected_frames_per_batch = ROLLOUT_SLOTS
    config.on_policy_minibatch_size, config.on_policy_n_minibatch_iters = BATCH_SLOTS, EPOCHS
    config.off_policy_train_batch_size, config.off_policy_memory_size = TEAM_BATCH_SLOTS, REPLAY_SLOTS
    config.off_policy_n_optimizer_steps = ROLLOUT_SLOTS // UPDATE_EVERY_SLOTS
    config.soft_target_update, config.hard_target_update_frequency = False, 25
    if algorithm == "mappo":
        method = MappoConfig.get_from_yaml()
        method.entropy_coef = ENTROPY_WEIGHT
    else:
        method = QmixConfig.get_from_yaml()
        method.mixing_embed_dim = UNITS
    model = MlpConfig.get_from_yaml()
    model.num_cells, model.activation_class = [UNITS] * LAYERS, torch.nn.ReLU
    return Experiment(task, method, model, seed, config)
