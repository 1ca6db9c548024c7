"""Keeps an episode as a rollout, whether a policy plays it or it was recorded."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from screenbot.spec.geometry import Area
from screenbot.spec.protocols import Action, Observation, Overlay, Policy
from screenbot.spec.rollout import Pictures, Rollout

IMAGE = "rollout"


class RolloutBuilder:
    def __init__(self, actions: Sequence[str]) -> None:
        self._actions = actions
        self.reset()

    def reset(self) -> None:
        self._pictures = Pictures()
        self._times: list[float] = []
        self._held: list[list[bool]] = []
        self._pointers: list[tuple[float, float]] = []
        self._rewards: list[float] = []

    def add_decision(self, observation: Observation, action: Action) -> None:
        self._pictures.append(observation.images[IMAGE])
        self._times.append(observation.time)
        self._held.append([name in action.buttons for name in self._actions])
        resting = self._pointers[-1] if self._pointers else (math.nan, math.nan)
        self._pointers.append(action.pointer or resting)

    def add_reward(self, reward: float) -> None:
        self._rewards.append(reward)

    def build(self, terminated: bool) -> Rollout:
        return Rollout(
            pictures=self._pictures,
            times=np.array(self._times, np.float32),
            held=np.array(self._held, np.bool_),
            pointers=np.array(self._pointers, np.float32),
            rewards=np.array(self._rewards, np.float32),
            terminated=terminated,
        )


class FilmedPolicy(Policy):
    """Plays as another policy does, and keeps each decision with a picture of `area`."""

    def __init__(self, policy: Policy, area: Area, actions: Sequence[str]) -> None:
        self._policy, self.builder = policy, RolloutBuilder(actions)
        self.needs = replace(policy.needs, images={**policy.needs.images, IMAGE: area})

    def reset(self, seed: int) -> None:
        self.builder.reset()
        self._policy.reset(seed)

    def act(self, observation: Observation) -> Action:
        action = self._policy.act(observation)
        self.builder.add_decision(observation, action)
        return action

    def overlays(self) -> Sequence[Overlay]:
        return self._policy.overlays()
