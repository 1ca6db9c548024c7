"""The process that calibrates, plays or trains for the dashboard, so that drawing never delays the loop."""

import logging
import signal
import sys
import threading
from collections.abc import Iterable

from screenbot.api.play import PlayResult, play
from screenbot.api.train import train
from screenbot.desktop.connection import interrupt_main_thread
from screenbot.spec.errors import ScreenbotError
from screenbot.stages.processes import take_input
from screenbot.store.games import load_game
from screenbot.ui.dashboard.messages import (
    Calibrated,
    CalibrateOrder,
    FirstLine,
    Note,
    Order,
    Pace,
    Played,
    Training,
)
from screenbot.ui.dashboard.reporter import Outbox, Reporter


def _run_order(order: Order, reporter: Reporter, outbox: Outbox) -> None:
    def on_episode(result: PlayResult) -> None:
        outbox.send(
            Played(episode=result.episode, score=result.score, end=result.end, seconds=result.game_seconds)
        )

    if order.mode == "play":
        play(
            order.game,
            episodes=sys.maxsize,
            on_episode=on_episode,
            callbacks=[reporter],
            genome=order.genome,
            **order.launch,
        )
    else:
        train(
            order.game,
            out=order.resume,
            resume=order.resume is not None,
            workers=order.workers,
            on_start=lambda run: outbox.send(Training(run=run)),
            callbacks=[reporter],
            genome=order.genome,
            **order.launch,
        )


def _calibrate(order: CalibrateOrder, outbox: Outbox) -> None:
    from screenbot.api.learn import Preparation
    from screenbot.ui.commands.calibrate import show_findings

    game, lines = Preparation(order.source, None, order.launch), list[str]()
    if result := game.calibrate(None, []):
        show_findings(result, lines.append)
    findings = [Note(text=line, level="warning" if line.startswith("Unsure") else "info") for line in lines]
    outbox.send(Calibrated(game=game.name, findings=findings))


def _listen(lines: Iterable[bytes], reporter: Reporter | None) -> None:
    """Apply changes of pace, and interrupt the job when the dashboard closes its input or dies."""
    for line in lines:
        if reporter:
            reporter.real_time = Pace.model_validate_json(line).real_time
    interrupt_main_thread()


def _serve() -> int:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    outbox = Outbox()
    log = logging.getLogger("screenbot")
    log.setLevel(logging.INFO)
    log.addHandler(outbox)
    lines = take_input()
    try:
        order = FirstLine.model_validate_json(lines.readline()).root
        if isinstance(order, CalibrateOrder):
            threading.Thread(target=_listen, args=(lines, None), daemon=True).start()
            _calibrate(order, outbox)
            return 0
        reporter = Reporter(load_game(order.game).calibration.size, order, outbox)
        threading.Thread(target=_listen, args=(lines, reporter), daemon=True).start()
        _run_order(order, reporter, outbox)
    except ScreenbotError as error:
        outbox.send(Note(text=str(error), level="error"))
        return error.exit_status
    except KeyboardInterrupt:
        pass
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        outbox.finish()
    return 0


if __name__ == "__main__":
    sys.exit(_serve())
