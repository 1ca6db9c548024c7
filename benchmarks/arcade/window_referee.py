"""Runs a Python game by others, and prints "began", each new "score N", and "ended" for each game.

    PYTHON window_referee.py SCRIPT FUNCTION SCORE

A game is in play while FUNCTION runs and SCORE, which is evaluated there, is not None and does not fall.
"""

import contextlib
import os
import runpy
import sys
import threading
import time
from pathlib import Path

POLL_SECONDS, GONE_SECONDS = 0.01, 0.3


def score_now(function, expression):
    frame = sys._current_frames()[threading.main_thread().ident]
    while frame and frame.f_code.co_name != function:
        frame = frame.f_back
    return eval(expression, frame.f_globals, frame.f_locals) if frame else None


def watch(function, expression):
    last, seen_at = None, 0
    while True:
        with contextlib.suppress(NameError, AttributeError):
            score = score_now(function, expression)
            # A coroutine is off the stack between two frames.
            is_gone = score is None and time.monotonic() - seen_at > GONE_SECONDS
            if last is not None and (is_gone or (score is not None and score < last)):
                print("ended", flush=True)
                last = None
            if score is not None:
                if last is None:
                    print("began", flush=True)
                if score != last:
                    print("score", score, flush=True)
                last, seen_at = score, time.monotonic()
        time.sleep(POLL_SECONDS)


if __name__ == "__main__":
    script = Path(sys.argv[1]).resolve()
    os.chdir(script.parent)
    sys.path[0] = str(script.parent)
    threading.Thread(target=watch, args=sys.argv[2:], daemon=True).start()
    runpy.run_path(str(script), run_name="__main__")
