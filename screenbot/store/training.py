"""Training settings, layered from a calibration, its presets, a file and flags."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError
from screenbot.spec.training import Training
from screenbot.store.files import merged, read_toml, validated


def layered_training(
    game: Game, base: Training, presets: list[str], config: str | Path | None, flags: Mapping[str, Any]
) -> Training:
    """Apply each preset to `base`, then the file, then the flags that are not None."""
    known = game.calibration.presets
    layers: list[tuple[object, Mapping[str, Any]]] = []
    for preset in presets:
        if preset not in known:
            raise BadInputError(f"{game.name} has no preset {preset!r}. It has {', '.join(known) or 'none'}.")
        layers.append((f"{game.name}/game.toml: presets.{preset}", known[preset]))
    if config:
        layers.append((config, read_toml(Path(config))))
    layers.append(("", {name: value for name, value in flags.items() if value is not None}))
    training = base
    for origin, changes in layers:
        # New fitness weights replace the old ones. Other tables are merged.
        table = merged(training.model_dump(), changes) | {
            name: changes[name] for name in {"fitness"} & set(changes)
        }
        training = validated(Training, table, origin)
    first_observation = next(iter(game.calibration.observations), None)
    return _checked(
        training.model_copy(update={"observation": training.observation or first_observation}), game
    )


def _checked(training: Training, game: Game) -> Training:
    calibration = game.calibration
    wanted = [("measure", name, calibration.measure_names) for name in training.fitness]
    if training.observation:
        wanted.append(("observation", training.observation, list(calibration.observations)))
    for kind, name, known in wanted:
        if name not in known:
            raise BadInputError(f"There is no {kind} {name!r}. Choose from {', '.join(known)}.")
    return training
