"""Send frames and log messages from the job to the dashboard."""

import logging
import queue
import sys
import threading
import time

from screenbot.env.callbacks import FrameSampler, SampledFrame, StepInfo
from screenbot.policies.network import scaled
from screenbot.sensors.base import AREA_COLOUR
from screenbot.spec.genome import Genome
from screenbot.spec.protocols import Overlay
from screenbot.ui.dashboard.messages import Event, FrameUpdate, Note, Order, SensorValue, Stroke

_MOST_PIXELS = 40_000
_SAMPLE_SECONDS = 0.08
# At full speed fewer frames are sent, as each costs as much time as several steps.
_FULL_SPEED_SAMPLE_SECONDS = 0.25
_FLUSH_SECONDS = 2


class Outbox(logging.Handler):
    """Writes events from a thread, so that a stalled dashboard does not block the job."""

    def __init__(self) -> None:
        super().__init__()
        self._waiting: queue.Queue[Event | None] = queue.Queue()
        self._thread = threading.Thread(target=self._write, daemon=True)
        self._thread.start()

    @property
    def is_idle(self) -> bool:
        return not self._waiting.unfinished_tasks

    def send(self, event: Event) -> None:
        self._waiting.put(event)

    def emit(self, record: logging.LogRecord) -> None:
        self.send(
            Note(text=record.getMessage(), level="warning" if record.levelno > logging.INFO else "info")
        )

    def finish(self) -> None:
        self._waiting.put(None)
        self._thread.join(_FLUSH_SECONDS)

    def _write(self) -> None:
        # This avoids sys.stdout itself, whose lock Python would wait for as it exits.
        try:
            with open(sys.stdout.fileno(), "wb", closefd=False) as pipe:
                while event := self._waiting.get():
                    pipe.write(event.model_dump_json().encode() + b"\n")
                    pipe.flush()
                    self._waiting.task_done()
        except OSError:
            return  # The dashboard is gone, and the end of the input will stop the job.


class Reporter(FrameSampler):
    """Samples a frame only when the previous one has been delivered."""

    def __init__(self, size: tuple[int, int], order: Order, outbox: Outbox) -> None:
        super().__init__(size, _MOST_PIXELS)
        self.real_time = self._stage_is_realtime = False
        self._order, self._outbox = order, outbox
        self._due = self._game_time = self._wall_time = 0.0

    def on_genome(self, genome: Genome) -> None:
        self._genome = genome

    def is_due(self, ending: bool) -> bool:
        return self._outbox.is_idle and (
            time.monotonic() >= self._due or (ending and not self._is_full_speed)
        )

    def on_step(self, step: StepInfo) -> None:
        self._stage_is_realtime = step.realtime
        super().on_step(step)
        if self.real_time and not step.realtime:
            deadline = self._wall_time + max(0, step.time - self._game_time)
            self._game_time, self._wall_time = step.time, max(deadline, time.monotonic())
            time.sleep(max(0, deadline - time.monotonic()))
        else:
            self._game_time = step.time

    def on_sample(self, sample: SampledFrame) -> None:
        self._due = time.monotonic() + (
            _FULL_SPEED_SAMPLE_SECONDS if self._is_full_speed else _SAMPLE_SECONDS
        )
        inputs = self._genome.sensors
        sensors = [
            SensorValue(
                name=each.value, value=sample.values.get(each.value), share=min(max((level + 1) / 2, 0), 1)
            )
            for each, level in zip(inputs, scaled(inputs, sample.values), strict=True)
        ]
        update = FrameUpdate(
            player=self._player,
            size=(sample.picture.shape[1], sample.picture.shape[0]),
            rgb=sample.picture.tobytes(),
            strokes=[self._stroke(overlay) for overlay in sample.overlays],
            sensors=sensors,
            sees_picture=self._genome.sees_picture,
            keys={action: action in sample.action.buttons for action in self._genome.actions},
            score=sample.score,
            seconds=sample.time,
        )
        self._outbox.send(update)

    @property
    def _is_full_speed(self) -> bool:
        return not (self._stage_is_realtime or self.real_time)

    @property
    def _player(self) -> str:
        if self._order.mode == "play":
            return ""
        origin = self._genome.trained
        if self._genome.controller.kind == "random":
            return "random input"
        if self._genome.scored or not (origin and origin.candidate):
            return "champion"
        return f"candidate {origin.candidate}"

    def _stroke(self, overlay: Overlay) -> Stroke:
        points = [(x / self.step, y / self.step) for x, y in overlay.points]
        # At a terminal's resolution an outline would hide its object, so boxes are translucent fills.
        opacity = 255 if overlay.shape == "path" else 14 if overlay.colour == AREA_COLOUR else 80
        return Stroke(shape=overlay.shape, points=points, rgba=(*overlay.colour, opacity))
