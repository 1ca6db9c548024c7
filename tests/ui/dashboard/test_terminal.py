import os
import pty
import sys

from textual.drivers._writer_thread import MAX_QUEUED_WRITES, WriterThread

from screenbot.ui.dashboard.terminal import closable_terminal


def test_drawing_reaches_the_terminal_and_goes_on_after_it_has_closed(monkeypatch):
    ours, theirs = pty.openpty()
    with os.fdopen(theirs, "w", encoding="utf-8") as stream:
        monkeypatch.setattr(sys, "stderr", stream)
        with closable_terminal():
            writer = WriterThread(sys.__stderr__)
            writer.start()
            writer.write("▀")
            assert os.read(ours, 16).decode() == "▀"
            os.close(ours)
            for _ in range(MAX_QUEUED_WRITES):
                writer.write("▀" * 10_000)
            writer.join(0.2)
            assert writer.is_alive()
            writer.stop()
