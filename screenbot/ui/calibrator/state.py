"""Describe a session and its frames as JSON for the calibrator's page."""

import base64
import shlex
from typing import Any

from screenbot.calibrate.builder import CalibrationBuilder
from screenbot.calibrate.controls import steps_as_text
from screenbot.calibrate.session import Session
from screenbot.spec.images import encode_png
from screenbot.spec.inputs import KEYS
from screenbot.store.games import USER_CALIBRATIONS


def describe(session: Session) -> dict[str, Any]:
    folder = session.folder
    game = folder.start.name if folder.path.parent == USER_CALIBRATIONS else shlex.quote(str(folder.path))
    stage = "" if session.is_page else " --stage screen"
    state = {
        "name": folder.start.name,
        "folder": str(folder.path),
        "isNew": folder.start.is_new,
        "isPage": session.is_page,
        "isRecording": session.capture is not None,
        "isSaved": session.is_saved,
        "keys": {key.code: name for name, key in KEYS.items()},
        "frames": len(session.frame_log),
        "marks": session.annotations.model_dump(),
        "problems": session.problems,
        "commands": [
            f"screenbot doctor {game}{stage}",
            f"screenbot train {game}{stage} --minutes 15",
            f"screenbot play {game}{stage} --genome latest",
        ],
    }
    return state | (_describe_builder(session.builder) if session.builder else {})


def _describe_builder(builder: CalibrationBuilder) -> dict[str, Any]:
    draft = builder.draft
    calibration = draft.game().calibration
    return {
        "region": builder.clip.view.region,
        "notes": draft.notes,
        "timeline": builder.timeline,
        "hasPlayer": "player" in draft.start.own | draft.start.inherited,
        "glyphs": [
            {
                "id": glyph.id,
                "character": glyph.character,
                "png": base64.b64encode(encode_png(~glyph.picture)).decode(),
            }
            for glyph in builder.glyphs
        ],
        "actions": [[name, calibration.buttons[name]] for name in draft.get("actions", [])],
        "start": steps_as_text(draft.get("steps.start", [])),
        "restart": steps_as_text(draft.get("steps.restart", [])),
        "reloadable": calibration.timing.reloadable,
        "fitness": [
            {"name": name, "weight": calibration.training.fitness.get(name, 0), "about": about}
            for name, about in calibration.about_measures.items()
        ],
    }


def describe_frame(session: Session, index: int) -> dict[str, Any]:
    if not session.builder or not (seen := session.read(index)):
        return {"marks": [], "values": []}
    reading, overlays = seen
    calibration, view = session.builder.draft.game().calibration, session.builder.clip.view
    observed = (each.value for inputs in calibration.observations.values() for each in inputs)
    other_probes = {
        probe
        for rule in calibration.phases
        for probe in rule.probes
        if rule.phase == "playing" or not reading.values.get(f"{probe}.on")
    }
    return {
        "phase": session.builder.timeline[index] if session.builder.timeline else reading.phase,
        "score": reading.score,
        "values": [[name, reading.values.get(name)] for name in dict.fromkeys(observed)],
        "marks": [
            {
                "shape": overlay.shape,
                "points": [view.to_screen(*point) for point in overlay.points],
                "colour": overlay.colour,
                "label": overlay.label,
            }
            for overlay in overlays
            if overlay.label not in other_probes
        ],
    }
