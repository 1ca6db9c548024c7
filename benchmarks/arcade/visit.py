"""Learns a game through a portal of three origins, and counts what the portal is sent meanwhile."""

import json
import shutil
import subprocess
import sys

from benchmarks.arcade.referee import OFFLINE
from benchmarks.arcade.uncalibrated import FIRST_SEED, GAME_SECONDS, PlayerFailedError
from tests.portal import portal_files
from tests.sites import serving_sites

GAMES = 9
HEADER_HEIGHT = 40


def learn_through_a_portal(entry, work, minutes, workers):
    """Return what `learn` sent, and the scores that the bot reads with its champion and by chance."""
    folder = work / "visit"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()

    def screenbot(*arguments):
        command = [sys.executable, "-m", "screenbot", *map(str, arguments), "--json"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if done.returncode:
            raise PlayerFailedError(done.stderr.splitlines()[-1].partition(" See ")[0])
        return [json.loads(line) for line in done.stdout.splitlines()]

    def scores(genome):
        flags = ["--stage", "stepped", "--episodes", GAMES, "--seconds", GAME_SECONDS, "--seed", FIRST_SEED]
        return [line["score"] or 0 for line in screenbot("play", "game", "--genome", genome, *flags)[:GAMES]]

    def offline(path):
        return lambda _: (200, path.read_bytes(), {"Content-Security-Policy": OFFLINE})

    with serving_sites() as sites:
        own = (path for path in entry["path"].rglob("*") if path.is_file())
        sites.files = {path.relative_to(entry["path"]).as_posix(): offline(path) for path in own}
        sites.files |= portal_files(entry["entry"], entry["viewport"])
        width, height = entry["viewport"]
        flags = ["--name", "game", "--viewport", f"{width}x{height + HEADER_HEIGHT}", "--minutes", minutes]
        screenbot(
            "learn",
            f"{sites.a}/portal.html",
            *flags,
            "--seed",
            1,
            *(["--workers", workers] if workers else []),
        )
        counts = sites.counts()
        others = [each for each in counts if each.removeprefix("GET /").partition("?")[0] not in sites.files]
        sent = {"files": len(counts) - len(others), "most": max(counts.values()), "others": others}
        return sent | {"minutes": minutes, "latest": scores("latest"), "random": scores("random")}
