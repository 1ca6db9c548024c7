"""Describe a session and its frames as JSON for the calibrator's page."""

import base64
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from screenbot.calibrate.builder import CalibrationBuilder
from screenbot.calibrate.controls import steps_as_text
from screenbot.calibrate.evidence import STEP_OF_PART
from screenbot.calibrate.region import proposed_region
from screenbot.calibrate.session import Session
from screenbot.spec.calibration import Game
from screenbot.spec.images import Pixels, decode, encode_png
from screenbot.spec.inputs import KEYS
from screenbot.spec.sensors.base import ColourMask, ReaderBase
from screenbot.spec.sensors.derived import WithinSpec
from screenbot.spec.sensors.state import NumberSpec, ProbeSpec, StillSpec
from screenbot.spec.system import command_line
from screenbot.store.games import USER_CALIBRATIONS


def describe(session: Session) -> dict[str, Any]:
    folder = session.folder
    game = folder.start.name if folder.path.parent == USER_CALIBRATIONS else command_line([str(folder.path)])
    stage = "" if session.is_page else " --stage screen"
    automatic = session.found.uncorrected(session.annotations)
    state = {
        "revision": session.revision,
        "name": folder.start.name,
        "folder": str(folder.path),
        "isNew": folder.start.is_new,
        "isPage": session.is_page,
        "isRecording": session.capture is not None,
        "isSaved": session.is_saved,
        "keys": {key.code: name for name, key in KEYS.items()},
        "frames": len(session.frame_log),
        "proposedRegion": proposed_region(session.frame_log) if session.frame_log else None,
        "keyFrames": session.frame_log.key_frames,
        "extends": folder.start.own.get("extends"),
        "found": _by_step(automatic.found, "Found as the"),
        "doubts": _by_step(automatic.doubts, "Unsure of the"),
        "marks": session.annotations.model_dump(),
        "problems": session.problems,
        "commands": [
            f"screenbot doctor {game}{stage}",
            f"screenbot train {game}{stage} --minutes 15",
            f"screenbot play {game}{stage} --genome latest",
        ],
    }
    return state | (_describe_builder(session.builder) if session.builder else {})


def _by_step(sentences: Mapping[str, str], opening: str) -> dict[str, list[str]]:
    steps: dict[str, list[str]] = {}
    for part, sentence in sentences.items():
        steps.setdefault(STEP_OF_PART[part], []).append(f"{opening} {part}: {sentence}")
    return steps


def _describe_builder(builder: CalibrationBuilder) -> dict[str, Any]:
    draft, game = builder.draft, builder.draft.game()
    calibration, start = game.calibration, draft.start
    saved = [name for name in calibration.sensors if name in builder.saved_sensors]
    player, learner = (calibration.player or "").partition(".")[0], calibration.training.learner
    score = calibration.sensors.get((calibration.score or "").partition(".")[0])
    return {
        "region": builder.clip.view.region,
        "notes": draft.notes,
        "timeline": builder.timeline,
        "probes": list(_probes(builder, game)),
        "endsAtZero": calibration.ends_at_zero,
        "score": _about_score(game),
        "scoreArea": builder.clip.on_frame(score.area) if isinstance(score, ReaderBase) else None,
        "savedNames": saved,
        "savedThings": [
            {
                "name": name,
                "isPlayer": name == player and sensor.kind == "blobs",
                "isOwn": name not in start.inherited.get("sensors", {}),
            }
            for name in saved
            if isinstance(sensor := calibration.sensors[name], ReaderBase)
            and sensor.kind not in ("probe", "still", "number", "digits")
            and name not in builder.annotations.sensor_names
        ],
        "pointer": calibration.pointer,
        "learner": learner,
        "learners": list(dict.fromkeys([learner, "q", *["cma"] * bool(calibration.observations)])),
        "actions": [[name, calibration.buttons[name]] for name in draft.get("actions", [])],
        "start": steps_as_text(draft.get("steps.start", [])),
        "restart": steps_as_text(draft.get("steps.restart", [])),
        "reloadable": calibration.timing.reloadable,
        "fitness": [
            {"name": name, "weight": calibration.training.fitness.get(name, 0), "about": about}
            for name, about in calibration.about_measures.items()
        ],
    }


def _probes(builder: CalibrationBuilder, game: Game) -> Iterator[dict[str, Any]]:
    """Yield each probe of each phase, in the order in which the phases are tested."""
    calibration = game.calibration
    for phase, name in dict.fromkeys(
        (rule.phase, name) for rule in calibration.phases for name in rule.probes
    ):
        sensor, picture = calibration.sensors[name], None
        seen = calibration.sensors[sensor.of.partition(".")[0]] if isinstance(sensor, WithinSpec) else sensor
        if not (isinstance(sensor, ProbeSpec | StillSpec | WithinSpec) and isinstance(seen, ReaderBase)):
            continue
        left, top, *size = seen.area
        place = "in the whole game" if tuple(size) == calibration.size else f"at {left}, {top}"
        if isinstance(sensor, WithinSpec):
            about = "when the number {} is from {:g} to {:g}".format(place, *sensor.between)
        elif isinstance(sensor, StillSpec):
            about = f"when nothing moves for {sensor.after:g} s {place}"
        elif sensor.image:
            about, picture = f"when this shows {place}", _png(decode(game.files[sensor.image]))
        elif isinstance(mask := calibration.mask(sensor.mask), ColourMask):
            about, picture = f"by this colour {place}", _png(np.full((20, 40, 3), mask.colour, np.uint8))
        else:
            about = f"by the share of ink {place}"
        yield {
            "name": name,
            "phase": phase,
            "kind": sensor.kind,
            "area": builder.clip.on_frame(seen.area),
            "about": about,
            "picture": picture,
            "isChosen": name in builder.chosen_probes,
        }


def _about_score(game: Game) -> str | None:
    if not (value := game.calibration.score):
        return None
    if not isinstance(sensor := game.calibration.sensors[value.partition(".")[0]], ReaderBase):
        return f"It is the value {value}."
    label = f' after "{sensor.label}"' if isinstance(sensor, NumberSpec) and sensor.label else ""
    return "It is the number{} in the box at {}, {}.".format(label, *sensor.area)


def _png(picture: Pixels) -> str:
    return base64.b64encode(encode_png(picture)).decode()


def describe_frame(session: Session, index: int) -> dict[str, Any]:
    if not session.builder or not (seen := session.read(index)):
        return {"marks": [], "values": [], "probesOn": []}
    reading, overlays = seen
    calibration, view = session.builder.draft.game().calibration, session.builder.clip.view
    observed = (each.value for inputs in calibration.observations.values() for each in inputs)
    probes = {probe for rule in calibration.phases for probe in rule.probes}
    return {
        "phase": session.builder.timeline[index] if session.builder.timeline else reading.phase,
        "score": reading.score,
        "probesOn": [probe for probe in probes if reading.values.get(f"{probe}.on")],
        "values": [[name, reading.values.get(name)] for name in dict.fromkeys(observed)],
        "marks": [
            {
                "shape": overlay.shape,
                "points": [view.to_screen(*point) for point in overlay.points],
                "colour": overlay.colour,
                "label": overlay.label,
            }
            for overlay in overlays
            if overlay.label not in probes
        ],
    }
