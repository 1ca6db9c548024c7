"""The second screen, which shows a genome as it plays or a run as it trains."""

import time
from collections.abc import Sequence
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Horizontal, Vertical
from textual.screen import Screen
from textual.widgets import Footer, RichLog, Static

from screenbot.spec.errors import BadInputError
from screenbot.spec.launch import is_realtime
from screenbot.store.history import History
from screenbot.store.runs import Run
from screenbot.ui.dashboard.catalog import follow
from screenbot.ui.dashboard.colours import BLUE, GREEN, GREY, LEVEL_COLOURS, ORANGE, RED, YELLOW
from screenbot.ui.dashboard.link import Link
from screenbot.ui.dashboard.messages import FrameUpdate, Mode, Note, Pace, Played, Training
from screenbot.ui.dashboard.picture import Picture
from screenbot.ui.dashboard.plan import Plan
from screenbot.ui.dashboard.plot import Plot, Series, fitness_series
from screenbot.ui.dashboard.sensor_panel import SensorPanel, bar, key_caps
from screenbot.ui.output import duration, number, plain

_FRAMES_A_SECOND = 15
_LOG_LINES = 1000
_OLD_GENERATIONS_LOGGED = 20
_WIDE = 2
"""A game that is more than this many times as wide as high goes above the panels, not beside them."""


class RunScreen(Screen[None]):
    AUTO_FOCUS = "RichLog"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("s", "start", "Start"),
        Binding("s", "stop", "Stop"),
        Binding("p", "start('play')", "Play"),
        Binding("t", "start('train')", "Train"),
        Binding("g", "next_stage", "Stage"),
        Binding("f", "pace(False)", "Full speed"),
        Binding("f", "pace(True)", "Real time"),
        Binding("l", "toggle_log", "Log"),
        Binding("escape", "back", "Back"),
        Binding("q", "app.quit", "Quit"),
    ]

    def __init__(
        self, plan: Plan, game_size: tuple[int, int], start: bool, notes: Sequence[Note] = ()
    ) -> None:
        super().__init__(classes="wide" if game_size[0] > _WIDE * game_size[1] else "upright")
        self.plan, self._game_size, self._start, self._notes = plan, game_size, start, notes
        self.link: Link | None = None
        self._history: History | None = None
        self._generations_logged = 0
        self._scores: list[float] = []
        self._early_fitnesses: list[float] = []
        self._player = ""
        self._real_time = self._leaving = False
        self._picture, self._sensor_panel, self._plot = Picture(), SensorPanel(), Plot()
        self._state, self._progress = Static(id="state"), Static(id="progress")
        self._keys, self._score = Static(id="keys"), Static(id="score")
        self._lines = RichLog(max_lines=_LOG_LINES, min_width=20, wrap=True, classes="panel")

    def compose(self) -> ComposeResult:
        yield Horizontal(self._state, self._progress, id="top")
        with Container(id="body"):
            yield Vertical(self._picture, Horizontal(self._keys, self._score, id="controls"), id="game")
            yield Container(self._sensor_panel, self._plot, self._lines, id="panels")
        yield Footer()

    def on_mount(self) -> None:
        self._picture.border_title, self._lines.border_title = "What it sees", "Log"
        self._picture.show(None, "Press s to start.")
        self._ticker = self.set_interval(1 / _FRAMES_A_SECOND, self._handle_events, pause=True)
        self.set_class(self.plan.run is not None, "no-picture")
        if self.plan.run:
            self._follow(self.plan.run)
        for note in self._notes:
            self._say(note.text, LEVEL_COLOURS[note.level])
        self._show_state()
        if self._start:
            self.action_start()

    def on_resize(self) -> None:
        (width, height), (columns, rows) = self._game_size, self.size
        styles = self.query_one("#game").styles
        if self.has_class("wide"):
            styles.height = min(round(columns * height / width / 2) + 2, rows * 11 // 20)
        else:
            styles.width = max(28, min(round(2 * (rows - 4) * width / height), columns * 11 // 20))

    def on_unmount(self) -> None:
        if self.link:
            self.link.close()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("start", "next_stage"):
            return self.link is None
        if action == "pace":
            return bool(self.link) and not is_realtime(self.plan.stage) and parameters != (self._real_time,)
        return action != "stop" or self.link is not None

    def action_start(self, mode: Mode | None = None) -> None:
        self.plan.mode = mode or self.plan.mode
        try:
            self.link = Link(self.plan.order())
        except BadInputError as error:
            self._say(str(error), RED)
        else:
            self._scores, self._player = [], ""
            self.remove_class("no-picture")
            self._picture.show(None, "Opening the game…")
            self._ticker.resume()
            self.action_pace(self.plan.mode == "play")
        self._show_state()

    def action_stop(self) -> None:
        if self.link:
            self.link.stop()
            self._show_state()

    def action_pace(self, real_time: bool) -> None:
        if self.link:
            self._real_time = real_time
            self.link.tell(Pace(real_time=real_time))
            self._show_state()

    def action_next_stage(self) -> None:
        self.plan.next_stage()
        self._show_state()

    def action_toggle_log(self) -> None:
        self.toggle_class("only-log")
        self._lines.scroll_end(animate=False)

    def action_back(self) -> None:
        if self.has_class("only-log"):
            self.action_toggle_log()
        elif self.link:
            self._leaving = True
            self.action_stop()
        else:
            self.dismiss()

    def _handle_events(self) -> None:
        if not self.link:
            return
        status = self.link.poll()
        for event in self.link.new_events():
            match event:
                case FrameUpdate():
                    self._show_frame(event)
                case Note():
                    self._say(event.text, LEVEL_COLOURS[event.level])
                case Training() if Run(event.run) != self.plan.run:
                    self.plan.adopt_run(Run(event.run))
                    self._follow(Run(event.run))
                case Played():
                    if event.score is not None:
                        self._scores.append(event.score)
                    ending = f"{event.end} after {duration(event.seconds)}"
                    self._say(f"Game {event.episode}: score {number(event.score)} ({ending})")
                    self._show_state()
        if status is not None:
            self._end_job(self.link, status)

    def _end_job(self, link: Link, status: int) -> None:
        link.close()
        self.link, self._player = None, ""
        self._ticker.pause()
        self._keys.update()
        if status < 0:
            self._say(f"The job was killed by signal {-status}.", RED)
        elif not status:
            self._say("Stopped.", GREY)
        if not self._picture.has_frame:
            self._picture.show(None, "It failed: see the log." if status else "Press s to start.")
        self._show_state()
        if self._leaving:
            self.dismiss()

    def _follow(self, run: Run) -> None:
        self._history, self._generations_logged, self._early_fitnesses = History(run), 0, []
        following = follow(self._history, self._show_history, lambda problem: self._say(problem, RED))
        self.run_worker(following, exclusive=True)

    def _show_history(self) -> None:
        assert self._history
        latest = self._history.heartbeat.latest if self._history.heartbeat else None
        if not self._history.summaries and latest and latest.fitness is not None:
            self._early_fitnesses.append(latest.fitness)
        summaries = self._history.summaries[self._generations_logged :]
        self._generations_logged += len(summaries)
        for each in summaries[-_OLD_GENERATIONS_LOGGED:]:
            is_new_champion = each.champion_generation == each.generation
            champion = f"{'new ' * is_new_champion}champion {number(each.champion_fitness)}"
            self._say(
                f"Gen {each.generation}: best {number(each.best)}, {champion}", ORANGE * is_new_champion
            )
        self._show_state()

    def _say(self, text: str, colour: str = "") -> None:
        self._lines.write(Text.assemble((time.strftime("%H:%M "), GREY), (plain(text), colour)))

    def _show_frame(self, update: FrameUpdate) -> None:
        self._picture.show(update)
        self._sensor_panel.show(update.sensors, update.sees_picture)
        self._keys.update(key_caps(update.keys), layout=False)
        score = Text.assemble((number(update.score), "bold"), (f" {update.seconds:5.1f} s", GREY))
        self._score.update(score, layout=False)
        if update.player != self._player:
            self._player = update.player
            self._show_state()

    def _show_state(self) -> None:
        plan, history = self.plan, self._history
        name = plan.run.folder.name if plan.run else plan.entry.name if plan.entry.path else ""
        stage = "" if self._is_following else f"{plan.stage} · "
        self._state.update(Text.assemble(self._activity(), f" {plan.game} ", (stage + plain(name), GREY)))
        self._progress.update(self._generation_progress())
        if history and history.heartbeat and not history.summaries:
            self._plot.show("Fitness in generation 1", [Series("games", BLUE, list(self._early_fitnesses))])
        elif history and (history.heartbeat or not self._scores):
            self._plot.show("Fitness by generation", fitness_series(history.summaries))
        elif plan.mode == "play":
            self._plot.show("Score by game", [Series("score", BLUE, list(self._scores))])
        else:
            self._plot.show("Fitness by generation", [])
        self.refresh_bindings()

    @property
    def _is_following(self) -> bool:
        return bool(not self.link and self._history and self._history.heartbeat)

    def _activity(self) -> tuple[str, str]:
        if self.link and self.link.is_stopping:
            return "■ Stopping", YELLOW
        if self.link:
            return f"▶ {self.plan.mode.title()}ing", f"bold {GREEN}"
        if self._is_following:
            return "● Following", f"bold {BLUE}"
        return f"■ Ready to {self.plan.mode}", "bold"

    def _generation_progress(self) -> Text:
        if not (self._history and (heartbeat := self._history.heartbeat)):
            return Text()
        generation = len(self._history.summaries) + 1
        share = heartbeat.episodes_done / heartbeat.episodes if heartbeat.generation == generation else 0
        player = self._player
        if not player and heartbeat.latest:
            player = heartbeat.latest.player
        return Text.assemble((f"Generation {generation}", "bold"), f" {player:<13} ", bar(share, 8, ORANGE))
