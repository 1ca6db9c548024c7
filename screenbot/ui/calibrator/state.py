"""A session as the page shows it."""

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
        "isRecording": session.take is not None,
        "isSaved": session.is_saved,
        "keys": {key.code: name for name, key in KEYS.items()},
        "frames": len(session.frame_log),
        "marks": session.marks.model_dump(),
        "problems": session.problems,
        "commands": [
            f"screenbot doctor {game}{stage}",
            f"screenbot train {game}{stage} --minutes 15",
            f"screenbot play {game}{stage} --genome latest",
        ],
    }
    return state | (_outcome(session.outcome) if session.outcome else {})


def _outcome(outcome: CalibrationBuilder) -> dict[str, Any]:
    draft = outcome.draft
    calibration = draft.game().calibration
    return {
        "region": outcome.clip.view.region,
        "notes": draft.notes,
        "timeline": outcome.timeline,
        "hasPlayer": "player" in draft.start.own | draft.start.inherited,
        "glyphs": [
            {
                "id": glyph.id,
                "character": glyph.character,
                "png": base64.b64encode(encode_png(~glyph.picture)).decode(),
            }
            for glyph in outcome.glyphs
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
    if not session.outcome or not (seen := session.read(index)):
        return {"marks": [], "values": []}
    reading, marks = seen
    calibration, view = session.outcome.draft.game().calibration, session.outcome.clip.view
    observed = (each.value for inputs in calibration.observations.values() for each in inputs)
    other_probes = {
        probe
        for rule in calibration.phases
        for probe in rule.probes
        if rule.phase == "playing" or not reading.values.get(f"{probe}.on")
    }
    return {
        "phase": session.outcome.timeline[index] if session.outcome.timeline else reading.phase,
        "score": reading.score,
        "values": [[name, reading.values.get(name)] for name in dict.fromkeys(observed)],
        "marks": [
            {
                "shape": mark.shape,
                "points": [view.to_screen(*point) for point in mark.points],
                "colour": mark.colour,
                "label": mark.label,
            }
            for mark in marks
            if mark.label not in other_probes
        ],
    }
