"""Decide the mode, stage and genome of the dashboard's next job."""

from dataclasses import dataclass, field
from typing import get_args

from screenbot.spec.errors import BadInputError
from screenbot.spec.launch import LaunchOptions, StageName, is_realtime
from screenbot.stages.launch import visible_stage
from screenbot.store.heartbeat import read_heartbeat
from screenbot.store.runs import Run
from screenbot.ui.dashboard.catalog import Entry
from screenbot.ui.dashboard.messages import Mode, Order


@dataclass(frozen=True)
class Flags:
    """Holds the command line's flags, which apply to every job."""

    launch: LaunchOptions = field(default_factory=LaunchOptions)
    workers: int | None = None


@dataclass
class Plan:
    game: str
    entry: Entry
    flags: Flags
    mode: Mode = field(init=False)
    run: Run | None = field(init=False)
    """This is the run that was picked, or the one that has been trained since."""

    def __post_init__(self) -> None:
        self.run = self.entry.run
        self.mode = "play" if self.entry.path or self.entry.place == "training" else "train"
        given = self.flags.launch.get("stage")
        self._stages: dict[Mode, StageName | None] = {
            "play": given or visible_stage(),
            # With None, `train` checks whether the page can be stepped.
            "train": given or (self.run.settings().launch.stage if self.run else None),
        }

    @property
    def stage(self) -> StageName:
        return self._stages[self.mode] or "stepped"

    def adopt_run(self, run: Run) -> None:
        """Continue with the run that a job has started, on the stage that the job chose."""
        self.run, self._stages["train"] = run, run.settings().launch.stage

    def next_stage(self) -> None:
        stages = get_args(StageName)
        self._stages[self.mode] = stages[(stages.index(self.stage) + 1) % len(stages)]

    def order(self) -> Order:
        genome = (self.run and self.run.champion_path()) or self.entry.path
        if self.mode == "play" and not genome:
            raise BadInputError("There is no champion to play until the first generation has ended.")
        source = self.flags.launch.get("source") or (self.run.settings().launch.source if self.run else None)
        resume = (
            self.run.folder if self.mode == "train" and self.run and self._should_resume(self.run) else None
        )
        return Order(
            mode=self.mode,
            game=self.game,
            genome=None if resume else genome,
            resume=resume,
            launch=self.flags.launch
            | {"stage": self._stages[self.mode], "source": None if self.stage == "screen" else source},
            workers=None if is_realtime(self.stage) else self.flags.workers,
        )

    def _should_resume(self, run: Run) -> bool:
        """Return whether to resume a run. Otherwise a new one starts from its champion."""
        if read_heartbeat(run):
            raise BadInputError(f"Another process is training {run.folder}. Stop it first.")
        settings, checkpoint = run.settings(), run.checkpoint()
        finished = checkpoint and (
            checkpoint.learner is None  # A fitted run has nothing to resume.
            or checkpoint.summary.generation >= (settings.generations or float("inf"))
            or checkpoint.wall_seconds >= 60 * (settings.minutes or float("inf"))
        )
        return not finished and settings.launch.stage == self.stage
