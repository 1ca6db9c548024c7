"""Choose the timing and training settings of a new calibration."""

from collections.abc import Sequence

import cv2
import numpy as np

from screenbot.calibrate import patches
from screenbot.calibrate.draft import Draft
from screenbot.calibrate.frame_log import Clip, spread
from screenbot.calibrate.objects import AXES, TrackedObject
from screenbot.sensors.reader import Reader
from screenbot.vision.images import grey

UNMARKED_TIMING = {"decide_seconds": 0.0667, "score_seconds": 0}
UNMARKED_TRAINING = {
    "learner": "model",
    "seconds": 60,
    "longest_seconds": 120,
    "stall_seconds": 30,
    "fitness": {"score": 1},
}
"""A calibration with no marked objects trains with these settings."""
_DIRECTION_KEYS = {"left", "right", "up", "down", "w", "a", "s", "d"}
_DECIDE_SECONDS = (0.0667, 0.05, 0.0333)
_MOST_SHARE_A_STEP = 0.03
_FIRST_LIMIT_SECONDS = 30


def add_settings(draft: Draft, clip: Clip, objects: Sequence[TrackedObject], playing: Sequence[int]) -> None:
    if not draft.get("source.at"):  # Otherwise the game gets the focus with no click that it sees.
        draft.put("focus", clip.once(_blank_spot, playing[0]))
    if not draft.get("observations"):
        draft.put("timing", draft.get("timing", {}) | UNMARKED_TIMING)
        draft.put("training", UNMARKED_TRAINING | {"fitness": {_score_measure(draft): 1}})
        return
    draft.put("timing.decide_seconds", _decide_seconds(objects, clip))
    keys = {str(draft.get(f"buttons.{action}")) for action in draft.get("actions", [])}
    steers_and_acts = len(keys & _DIRECTION_KEYS) > 1 and keys - _DIRECTION_KEYS
    # Short games and a small population let several generations finish in a few minutes.
    training = {
        "population": 12,
        "rounds": [{"episodes": 1}, {"share": 0.25, "episodes": 1}],
        "trials": 2,
        "seconds": _FIRST_LIMIT_SECONDS,
        "longest_seconds": 240,
        "network": {"decoding": "each" if steers_and_acts else "strongest"},
        "fitness": {_score_measure(draft): 1} | _survival_weight(draft, clip, playing),
    }
    draft.put("training", training)
    draft.put("presets.deep", {"population": 24, "network": {"hidden": [6]}})
    draft.put("presets.live", {"population": 8, "rounds": [{"episodes": 1}], "trials": 1})


def _decide_seconds(objects: Sequence[TrackedObject], clip: Clip) -> float:
    """Return the longest decision interval in which no object moves far."""
    if not objects:
        return _DECIDE_SECONDS[-1]
    pace = max(tracked.motion.speed(axis) for tracked in objects for axis in AXES) / max(clip.size)
    return next((each for each in _DECIDE_SECONDS if pace * each <= _MOST_SHARE_A_STEP), _DECIDE_SECONDS[-1])


def has_ending(draft: Draft) -> bool:
    phases = {rule["phase"] for rule in draft.get("phases")}
    return bool(phases - {"playing", "waiting"} or draft.get("ends_at_zero"))


def _score_measure(draft: Draft) -> str:
    """Return the measure to reward. A game with no ending may restart and reset its score by itself."""
    if not draft.get("score") or has_ending(draft):
        return "score"
    draft.put(
        "measures.best_score", {"value": draft.get("score"), "take": "max", "about": "The highest score."}
    )
    return "best_score"


def _survival_weight(draft: Draft, clip: Clip, playing: Sequence[int]) -> dict[str, float]:
    """Return a weight for survival that breaks ties between equal scores, but does not outweigh them."""
    if not draft.get("score"):
        return {}
    reader = Reader(draft.game())
    plan = reader.plan(score=True)
    scores = [reader.read(clip.frame(i, plan.areas), plan).score for i in spread(playing, 60)]
    rises = np.diff([score for score in scores if score is not None])
    step = float(np.median(rises[rises > 0])) if (rises > 0).any() else 1
    return {"seconds": float(f"{step / _FIRST_LIMIT_SECONDS:.1g}")}


def _blank_spot(clip: Clip, index: int) -> tuple[int, int]:
    """Return a point far from any edge that might be a button or a link, at the start and in play."""
    drawn = patches.edges(grey(clip[index])) | patches.edges(grey(clip[max(0, index - 3)]))
    room = cv2.distanceTransform(np.pad(~drawn[1:-1, 1:-1], 1).view(np.uint8), cv2.DIST_L2, 3)
    x, y = cv2.minMaxLoc(room)[3]
    return x, y
