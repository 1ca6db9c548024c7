"""Runs the benchmark's steps for one game, through the command line that a user has."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import numpy as np
import psutil

from benchmarks.arcade import uncalibrated
from benchmarks.arcade.filming import film_games
from benchmarks.arcade.referee import serving
from benchmarks.arcade.scores import judge
from benchmarks.arcade.shower import run_shown
from benchmarks.arcade.uncalibrated import FIRST_SEED, GAME_SECONDS, LIVE_SEED, PlayerFailedError
from benchmarks.arcade.visit import learn_through_a_portal
from screenbot.stages.display import virtual_display
from screenbot.store.files import write_atomically

HERE = Path(__file__).resolve().parent
ARCADE = json.loads((HERE / "games.json").read_text())
GAMES = ARCADE | json.loads((HERE / "further.json").read_text())
SAMPLE_SECONDS = 15
BASELINES, BASELINES_MODULE = ("ppo", "dqn"), "benchmarks.arcade.baselines"
# For each step that plays: the genome, and how many games on each stage.
PLAYS = {
    "check": ("random", {"stepped": 5}),
    "random": ("random", {"stepped": 9}),
    "stepped": ("latest", {"stepped": 9}),
    "rule": ("first", {"stepped": 9}),
    "live": ("latest", {"virtual": 3}),
    "ppo": ("ppo", {"stepped": 9}),
    "dqn": ("dqn", {"stepped": 9}),
}
UNCALIBRATED_STEPS = ("speed", "blind", "parity", "visit", "scores")
STEPS = (
    *UNCALIBRATED_STEPS,
    "calibrate",
    "check",
    "random",
    "train",
    "stepped",
    "rule",
    "live",
    "latency",
    *BASELINES,
)


class StepFailedError(Exception):
    """A step failed that the later ones need."""


def game_entry(name, folder):
    """Return a game's entry in the list, with the `path` of its files."""
    inner = name.removeprefix("portal-")
    if inner not in GAMES:
        raise ValueError(f"there is no game {inner}; choose from {', '.join(GAMES)}")
    entry = GAMES[inner] | {"path": (folder / inner / GAMES[inner]["folder"]).resolve()}
    if not (entry["path"] / entry["entry"]).is_file():
        raise ValueError(f"{entry['path']} has no {entry['entry']}; check out {entry['repo']} there")
    if inner == name:
        return entry
    if "init" in entry:
        raise ValueError(f"the referee cannot judge {inner} inside a frame")
    framed = {key: f"frames[0].eval({json.dumps(entry[key])})" for key in ("score", "over") if key in entry}
    return entry | framed | {"entry": "portal.html", "viewport": [1000, 800]}


def _wait_for(process):
    """Return its output, and samples of the memory that it took with its browsers."""
    megabytes = []
    while True:
        try:
            return process.communicate(timeout=SAMPLE_SECONDS)[0], megabytes
        except subprocess.TimeoutExpired:
            with contextlib.suppress(psutil.Error):
                own = psutil.Process(process.pid)
                megabytes.append(
                    sum(each.memory_full_info().pss for each in (own, *own.children(True))) / 1e6
                )


def environment():
    search_path = os.pathsep.join(filter(None, [str(HERE.parent.parent), os.environ.get("PYTHONPATH")]))
    return os.environ | {"PYTHONPATH": search_path}


def _outcome(status, output, messages):
    last_message = ["", *messages.splitlines()][-1].partition(" See ")[0]
    return {
        "lines": [json.loads(line) for line in output.splitlines() if line.startswith("{")],
        "error": (last_message or f"exit status {status}") if status else None,
    }


class Runner:
    def __init__(self, name, entry, work, results, minutes, workers, beside=None, shows=False):
        self._beside, self._shows = beside, shows
        self._name, self._entry, self._minutes, self._workers = name, entry, minutes, workers
        self._work, self._file = (work / name).resolve(), results / f"{name}.json"
        self._result = json.loads(self._file.read_text()) if self._file.exists() else {}
        self._calibration = self._work / "calibration" / name

    def run(self, steps, again):
        self._work.mkdir(parents=True, exist_ok=True)
        for step in steps if again else ():
            self._forget(step)
        for step in (each for each in UNCALIBRATED_STEPS if each in steps):
            try:
                self._measure(step)
            except PlayerFailedError as error:
                raise StepFailedError(str(error)) from None
        if not (steps := [each for each in STEPS if each in steps and each not in UNCALIBRATED_STEPS]):
            return
        self._calibrate()
        for step in steps:
            if step == "train":
                self._train()
            if step == "latency" and step not in self._result:
                self._save(latency=self._lines("latency", module="benchmarks.arcade.latency")[0])
            if step in BASELINES and step not in self._result:
                flags = ["--minutes", f"{self._training_minutes:.2f}", "--workers", str(self._workers or 2)]
                [trained] = self._lines("train", *flags, "--algorithm", step, module=BASELINES_MODULE)
                self._save(**{step: {"minutes": self._minutes, **trained}})
            if step in PLAYS:
                genome, counts = PLAYS[step]
                for stage, count in counts.items():
                    self._play(genome, stage, count)

    def _measure(self, step):
        entry = self._entry
        if step == "parity":
            for stage in ("stepped", "virtual"):
                scores = self._result.setdefault(step, {}).setdefault(stage, [])
                for score in uncalibrated.parity_scores(entry, stage, len(scores)):
                    scores.append(score)
                    self._save()
        elif step in self._result:
            return
        elif step == "speed":
            self._save(speed=uncalibrated.time_stepping(entry, self._beside))
        elif step == "blind":
            self._save(blind=uncalibrated.blind_means(entry))
        elif step == "scores":
            film_games(self._name, entry, self._work / "films")
            self._save(scores=judge(self._name, entry, self._work / "films"))
        else:
            self._save(visit=learn_through_a_portal(entry, self._work, self._minutes, self._workers))
        self._say(f"{step}: {self._result[step]}")

    def _forget(self, step):
        if step == "calibrate":
            self._result = {key: each for key, each in self._result.items() if key in UNCALIBRATED_STEPS}
            shutil.rmtree(self._calibration, ignore_errors=True)
        if step in ("calibrate", "train"):
            shutil.rmtree(self._work / "runs", ignore_errors=True)
            dropped = ["training", "first stepped", "latest stepped", "latest virtual", "latency"]
        elif step in ("latency", *UNCALIBRATED_STEPS):
            dropped = [step]
        else:
            genome, counts = PLAYS[step]
            dropped = [*(f"{genome} {stage}" for stage in counts), step]
        self._result = {key: value for key, value in self._result.items() if key not in dropped}

    def _calibrate(self):
        if "calibration" not in self._result or not (self._calibration / "game.toml").exists():
            self._forget("calibrate")
            flags = ["--json", "--viewport", "{}x{}".format(*self._entry["viewport"])]
            ran = self._shown(*flags) if self._shows else self._screenbot("calibrate", "--auto", *flags)
            found = {"seconds": ran["seconds"], "error": ran["error"]}
            if not ran["error"]:
                table = tomllib.loads((self._calibration / "game.toml").read_text())
                found |= {"actions": table["actions"], "pointer": table.get("pointer", False)}
                found |= {key: ran["lines"][0][key] for key in ("found", "doubts")}
            self._save(calibration=found)
        if error := self._result["calibration"]["error"]:
            raise StepFailedError(error)

    @property
    def _training_minutes(self):
        """As in `screenbot learn`, the minutes include the calibration."""
        return max(self._minutes - self._result["calibration"]["seconds"] / 60, 0.05)

    def _train(self):
        done = self._result.get("training")
        if done and done["minutes"] != self._minutes:
            raise StepFailedError(f"it was trained for {done['minutes']} minutes; add --again to train anew")
        if done and not done["error"]:
            return
        flags = ["--minutes", f"{self._training_minutes:.2f}", "--seed", "1", "--json"]
        flags += ["--workers", str(self._workers)] if self._workers else []
        flags += ["--resume"] if any((self._work / "runs" / self._name).glob("*")) else []
        ran = self._screenbot("train", *flags)
        last = ran["lines"][-1] if ran["lines"] else {}
        totals = {key: last.get(key) for key in ("generation", "game_seconds", "wall_seconds", "verdict")}
        if last:
            champion = json.loads((self._work / last["champion"]).read_text())
            totals["policy"] = champion["controller"]["kind"]
        totals["megabytes"] = [round(max(part)) for part in np.array_split(ran["megabytes"], 4) if len(part)]
        self._save(training={"minutes": self._minutes, "error": ran["error"], **totals})
        if ran["error"]:
            raise StepFailedError(ran["error"])

    def _play(self, genome, stage, count):
        if genome in ("first", "latest") and "training" not in self._result:
            raise StepFailedError("it has not been trained; add the step train")
        key = f"{genome} {stage}"
        if genome == "first":
            genome = str(min((self._work / "runs" / self._name).glob("*/champions/*.json")))
        while len(games := self._result.get(key, [])) < count:
            seed = (LIVE_SEED if stage == "virtual" else FIRST_SEED) + len(games)
            # The referee's reports are posts.
            flags = ["--seed", str(seed), "--seconds", str(GAME_SECONDS), "--online"]
            if genome in BASELINES:
                ran = self._screenbot("play", *flags, "--algorithm", genome, module=BASELINES_MODULE)
            else:
                ran = self._screenbot(
                    "play", *flags, "--genome", genome, "--stage", stage, "--episodes", "1", "--json"
                )
            said = ran["lines"][0] if ran["lines"] else {}
            reported = {
                "reported": said.get("score"),
                "end": said.get("end"),
                "seconds": said.get("game_seconds"),
            }
            game = {"seed": seed, **ran["referee"], **reported, "error": ran["error"]}
            self._save(**{key: [*games, game]})
            self._say(
                f"{key}: {game['score']} by the referee, and {game['reported']} reported ({game['end']})"
            )

    def _lines(self, command, *flags, module):
        ran = self._screenbot(command, *flags, module=module)
        if ran["error"]:
            raise StepFailedError(ran["error"])
        return ran["lines"]

    def _screenbot(self, command, *flags, module="screenbot"):
        """Run a command on the game while the referee serves it, and keep its messages in a log."""
        if command != "play":
            self._say(command)
        log = self._work / f"{module}-{command}.log".removeprefix("screenbot-")
        with serving(self._entry, self._entry["path"]) as referee, log.open("w") as messages:
            began = time.monotonic()
            ran = subprocess.Popen(
                [sys.executable, "-m", module, command, self._name, "--source", referee.url, *flags],
                cwd=self._work,
                env=environment(),
                stdout=subprocess.PIPE,
                stderr=messages,
                text=True,
            )
            output, megabytes = _wait_for(ran)
            seconds = round(time.monotonic() - began, 1)
        measured = {"seconds": seconds, "megabytes": megabytes, "referee": referee.result()}
        return _outcome(ran.returncode, output, log.read_text()) | measured

    def _shown(self, *flags):
        """Calibrate from a showing. Its seconds are those after the showing."""
        width, height = self._entry["viewport"]
        with (
            serving(self._entry, self._entry["path"]) as referee,
            virtual_display((width + 100, height + 200)) as desktop,
        ):
            command = [
                sys.executable,
                "-m",
                "screenbot",
                "calibrate",
                self._name,
                "--source",
                referee.url,
                "--show",
                *flags,
            ]
            ran, seconds = run_shown(command, self._entry, desktop, cwd=self._work, env=environment())
        (self._work / "calibrate.log").write_text(ran.stderr)
        return _outcome(ran.returncode, ran.stdout, ran.stderr) | {"seconds": round(seconds, 1)}

    def _save(self, **results):
        self._result |= results
        write_atomically(self._file, f"{json.dumps(self._result, indent=1)}\n".encode())

    def _say(self, message):
        print(f"{self._name}: {message}", file=sys.stderr, flush=True)
