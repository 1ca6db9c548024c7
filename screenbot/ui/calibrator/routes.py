"""Handle the requests that the calibrator's page makes of a session."""

import json
import logging
import threading
from http import HTTPStatus
from importlib import resources
from typing import Any, Literal

import cv2
from pydantic import ValidationError

from screenbot.calibrate.annotations import Annotations
from screenbot.calibrate.session import Session
from screenbot.spec.base import Model, Point
from screenbot.spec.errors import BadInputError
from screenbot.spec.images import Pixels
from screenbot.spec.inputs import InputEvent, KeyName
from screenbot.store.files import validated
from screenbot.ui.calibrator.server import Reply, refusal
from screenbot.ui.calibrator.state import describe, describe_frame

log = logging.getLogger(__name__)

_SCRIPTS = ("page.js", "picture.js", "zoom.js", "labels.js", "steps.js", "rows.js", "link.js")
_FILES = {"": ("page.html", "text/html"), "page.css": ("page.css", "text/css")}
_FILES |= {name: (name, "text/javascript") for name in _SCRIPTS}


class _PageInput(Model):
    change: Literal["down", "repeat", "up", "move"]
    button: KeyName | Point


class Routes:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._lock = threading.Lock()
        self.finished = threading.Event()
        self.is_used = False
        """Someone has clicked or typed on the page."""

    def answer(self, method: str, path: str, body: bytes) -> Reply:
        session = self._session
        match method, *path.split("/"):
            case "GET", name if name in _FILES:
                file, kind = _FILES[name]
                return Reply((resources.files(__package__) / file).read_bytes(), f"{kind}; charset=utf-8")
            case "GET", "live":
                return self._live()
            case "GET", "pictures", number:
                return _jpeg(session.frame_log.picture(self._frame(number)))
            case "GET", "readings", number:
                with self._lock:
                    return _json(describe_frame(session, self._frame(number)))
            case "POST", "input":
                event = validated(_PageInput, _parsed(body), "input")
                session.frame_source.send(InputEvent(0, event.change, event.button))
                return _json({})
            case "POST", "stay":
                self.is_used = True
                return _json({})
            case "POST", "marks", revision:
                marks = _annotations(_parsed(body))
                with self._lock:
                    if revision != str(session.revision):
                        return refusal("The marks were changed in another tab.", HTTPStatus.CONFLICT)
                    session.annotate(marks)
                    return _json(describe(session))
            case ("GET", "state" as operation) | (
                "POST",
                "record" | "stop" | "discard" | "save" | "finish" as operation,
            ):
                with self._lock:
                    self._do(operation)
                    return _json(describe(session))
        return refusal("There is no such page.", HTTPStatus.NOT_FOUND)

    def _do(self, operation: str) -> None:
        session = self._session
        match operation:
            case "record":
                session.record()
            case "stop":
                session.stop()
            case "discard":
                session.discard()
            case "save":
                session.save()
                log.info("Saved %s.", session.folder.path)
            case "finish":
                self.finished.set()

    def _live(self) -> Reply:
        if not (capture := self._session.capture) or capture.is_over:
            return refusal("The recording has ended.", HTTPStatus.GONE)
        picture = capture.next_picture()
        return Reply(b"", status=HTTPStatus.NO_CONTENT) if picture is None else _jpeg(picture)

    def _frame(self, number: str) -> int:
        if not number.isdecimal() or len(number) > 9 or int(number) >= len(self._session.frame_log):
            raise BadInputError("There is no such frame.")
        return int(number)


def _annotations(data: Any) -> Annotations:
    """Validate the marks. A rule that the user broke is stated without the field's path."""
    try:
        return Annotations.model_validate(data)
    except ValidationError as error:
        if (problem := error.errors()[0])["type"] == "value_error":
            raise BadInputError(f"{problem['msg'].removeprefix('Value error, ')}.") from None
    return validated(Annotations, data, "")


def _parsed(body: bytes) -> Any:
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        raise BadInputError("The request is not JSON.") from None


def _json(data: object) -> Reply:
    return Reply(json.dumps(data).encode())


def _jpeg(picture: Pixels) -> Reply:
    _, data = cv2.imencode(".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 92])
    return Reply(data.tobytes(), "image/jpeg")
