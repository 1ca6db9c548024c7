"""The first screen, on which the user picks a game and then a genome."""

import asyncio
from statistics import median
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.message import Message
from textual.screen import Screen
from textual.widgets import Footer, OptionList, Static

from screenbot.store.history import History
from screenbot.ui.dashboard.catalog import Entry, GameEntries, follow, read_catalog
from screenbot.ui.dashboard.colours import GREEN, GREY, ORANGE, RED
from screenbot.ui.dashboard.messages import Mode
from screenbot.ui.dashboard.plot import Plot, fitness_series
from screenbot.ui.output import duration, number, plain, short_number

_NAME_WIDTH = 24


class Picker(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left,escape", "app.focus('games')", "Games", show=False),
        Binding("right", "app.focus('genomes')", "Genomes", show=False),
        Binding("s", "pick('play')", "Start"),
        Binding("t", "pick('train')", "Train"),
        Binding("n", "app.learn", "Learn a new game"),
        Binding("r", "reload", "Reload"),
        Binding("q", "app.quit", "Quit"),
    ]

    class Picked(Message):
        def __init__(self, game: str, entry: Entry, start: Mode | None) -> None:
            super().__init__()
            self.game, self.entry, self.start = game, entry, start

    def __init__(self) -> None:
        super().__init__()
        self._listings: list[GameEntries] = []
        self._listing: GameEntries | None = None
        self._games = OptionList(id="games", classes="panel", markup=False)
        self._genomes = OptionList(id="genomes", classes="panel", markup=False)
        self._details = Static(id="details", classes="panel")
        self._plot = Plot()

    def compose(self) -> ComposeResult:
        yield Static("[b]screenbot[/b]  Pick a game, then a genome: arrows and Enter, or click.", id="top")
        yield Horizontal(self._games, self._genomes, id="lists")
        yield Horizontal(self._details, self._plot, id="preview")
        yield Footer()

    def on_mount(self) -> None:
        self._games.border_title, self._genomes.border_title = "Game", "Genome"
        self._details.border_title = "About it"

    def on_screen_resume(self) -> None:
        self.action_reload()

    def on_screen_suspend(self) -> None:
        self.workers.cancel_node(self)

    def action_reload(self) -> None:
        self.run_worker(self._load(), group="load", exclusive=True)

    async def _load(self) -> None:
        self._listings = await asyncio.to_thread(read_catalog)
        names = [listing.game for listing in self._listings]
        game = self._listing.game if self._listing else None
        self._games.set_options(Content(_one_line(name)) for name in names)
        self._games.highlighted = names.index(game) if game in names else 0

    @property
    def _entry(self) -> Entry | None:
        index = self._genomes.highlighted
        return self._listing.entries[index] if self._listing and index is not None else None

    @on(OptionList.OptionHighlighted, "#games")
    def _show_genomes(self, event: OptionList.OptionHighlighted) -> None:
        listing = self._listings[event.option_index]
        before = (
            self._entry if self._listing and self._listing.game == listing.game else None
        )  # A reload keeps it.
        self._listing, entries = listing, listing.entries
        self._genomes.set_options(map(_row, entries))
        self._genomes.highlighted = next((i for i, each in enumerate(entries) if _same(each, before)), 0)

    @on(OptionList.OptionSelected, "#games")
    def _choose_game(self) -> None:
        self._genomes.focus()

    @on(OptionList.OptionHighlighted, "#genomes")
    def _preview(self) -> None:
        self.workers.cancel_group(self, "follow")
        if not (entry := self._entry):
            return
        self._details.set_class(not entry.problem, "facts").update(_details(entry))
        self._plot.display = bool(entry.run and not entry.problem)
        if entry.run and not entry.problem:
            history = History(entry.run)

            def plot() -> None:
                self._plot.show("Fitness by generation", fitness_series(history.summaries))

            plot()
            self.run_worker(follow(history, plot, self.show_problem), group="follow")

    def show_problem(self, problem: str) -> None:
        self._details.remove_class("facts").update(Content.styled(plain(problem), RED))

    @on(OptionList.OptionSelected, "#genomes")
    def _choose_genome(self) -> None:
        self.action_pick(None)

    def action_pick(self, start: Mode | None) -> None:
        if self._listing and (entry := self._entry) and not entry.problem:
            self.post_message(self.Picked(self._listing.game, entry, start))
        else:
            self.app.bell()


def _same(entry: Entry, other: Entry | None) -> bool:
    return bool(other and other.place != "new" and (entry.run or entry.path) == (other.run or other.path))


def _one_line(text: str) -> str:
    return plain(text).replace("\n", " ")


def _row(entry: Entry) -> Content:
    if entry.place == "new":
        return Content.styled(f"+ {entry.name}", ORANGE)
    name = Content(_one_line(entry.name)).truncate(_NAME_WIDTH, ellipsis=True, pad=True)
    place = (f" {entry.place:<9}", GREEN if entry.place == "training" else GREY)
    if entry.problem:
        return Content.assemble(name, place, ("broken", RED))
    genome = entry.genome
    learner = _one_line(genome.trained.learner) if genome and genome.trained else ""
    # Shipped genomes were scored under different conditions, so a bare number would rank them wrongly.
    scores = genome.scored[-1].scores if genome and genome.scored and entry.place != "shipped" else ()
    return Content.assemble(
        name, place, f"{learner:<12.12}{short_number(median(scores)) if scores else '':>7}"
    )


def _details(entry: Entry) -> Content:
    if entry.problem:
        return Content.styled(plain(entry.problem), RED)
    if not (genome := entry.genome):
        return Content("It has no champion yet." if entry.run else "Learn this game from nothing.")
    lines = {
        "File": str(entry.run.folder if entry.run else entry.path),
        "Kind": f"{genome.controller.kind}, for {genome.game}",
        "Reads": ", ".join(each.value for each in genome.sensors)
        or ("the picture" if genome.sees_picture else "nothing"),
        "Presses": ", ".join(genome.actions),
    }
    if origin := genome.trained:
        lines["Made by"] = origin.learner + (f", generation {origin.generation}" if origin.generation else "")
        lines["Made by"] += f", in {duration(origin.game_seconds)} of play" if origin.game_seconds else ""
    if scored := [each for each in genome.scored if each.scores]:
        lines["Median"] = "; ".join(
            f"{number(median(each.scores))} {each.stage}" + (f", in {each.limit:g} s" if each.limit else "")
            for each in scored
        )
    rows = (Content.assemble((f"{title:<8}", GREY), _one_line(text)) for title, text in lines.items())
    return Content("\n").join(rows)
