"""Judges the saved results, and lays them out as Markdown tables."""

import json
import re
from statistics import median

from scipy.stats import mannwhitneyu

from benchmarks.arcade.runner import GAMES
from benchmarks.arcade.uncalibrated import GAME_SECONDS

MOST_CALIBRATION_SECONDS = 180
_BEGIN, _END = "<!-- tables -->", "<!-- end of tables -->"


def tables(folder):
    saved = {path.stem: json.loads(path.read_text()) for path in sorted(folder.glob("*.json"))}
    parts = []
    for title, row_of in (
        ("Stepping and blind input", _stepping),
        ("Reading the score", _reading),
        ("Calibration", _calibration),
        ("Learning", _learning),
        ("Costs", _costs),
        ("Stepped and live", _parity),
        ("Through a portal", _visit),
    ):
        rows = [
            {"Game": name} | row
            for name, result in saved.items()
            if (row := row_of(GAMES[name.removeprefix("portal-")], result))
        ]
        if rows:
            headings = list(max(rows, key=len))
            cells = [headings, ["---"] * len(headings), *([row.get(h, "") for h in headings] for row in rows)]
            parts.append(f"### {title}\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in cells))
    return "\n\n".join(parts) or "There are no results yet."


def write_docs(page, folder):
    new = f"{_BEGIN}\n{tables(folder)}\n{_END}"
    text, count = re.subn(f"{_BEGIN}.*{_END}", lambda _: new, page.read_text("utf-8"), flags=re.DOTALL)
    if not count:
        raise SystemExit(f"{page} has no {_BEGIN} and {_END} to write between.")
    page.write_text(text, "utf-8")


def _stepping(entry, result):
    if not (timed := result.get("speed")):
        return None
    own, beside = timed["own"], timed.get("beside", {})
    # The speed of a checkout that does not start the game is that of its menu.
    is_comparable = own.get("starts") and beside.get("starts")
    blind = _blind(result)
    return {
        "Draws": entry.get("draws", ""),
        "Times real time": str(own.get("speed", "fails")),
        "Beside": str(beside["speed"]) if beside.get("starts") else "does not start" if beside else "",
        "Ratio": f"{own['speed'] / beside['speed']:.2f}" if is_comparable else "",
        "Starts and repeats": _yes(own.get("starts") and own["repeats"]),
        "Blind": "" if blind is None else f"{blind:,.0f}",
        "Target": f"{_target(entry, result):,.0f}",
    }


def _blind(result):
    return max(result["blind"].values()) if "blind" in result else None


def _target(entry, result):
    return max(entry["target"], 2 * (_blind(result) or 0))


def _reading(entry, result):
    if not (judged := result.get("scores")):
        return None
    finals, looks = judged["finals"], judged["looks"]
    missing = sum(read is None for _, read in finals)
    return {
        "Final scores right": f"{sum(true == read for true, read in finals)} of {len(finals)}",
        "Missing": str(missing),
        "Wrong": str(sum(read not in (true, None) for true, read in finals)),
        "Looks": f"{sum(looks.values()):,}",
        "With no value": f"{looks['missing'] / sum(looks.values()):.1%}",
        "Misread": str(looks["wrong"]),
        "ms a look": f"{judged['milliseconds']:.2f}",
    }


def _calibration(entry, result):
    if not (found := result.get("calibration")):
        return None
    row = {"Seconds": f"{found['seconds']:.0f}"}
    if found["error"]:
        return row | {"Passes": "no"}
    wanted = {*entry["keys"], *["mouse"] * entry.get("mouse", False)}
    # A game that is steered by the pointer may have no use for its button.
    own = {*found["actions"], *["mouse"] * found["pointer"]}
    missing, extra = sorted(wanted - own), sorted(own - wanted)
    row["Controls"] = (
        ", ".join([*(f"no {key}" for key in missing), *(f"also {key}" for key in extra)]) or "right"
    )
    row["In doubt"] = ", ".join(found["doubts"])
    if not (games := result.get("random stepped", [])):
        return row
    true_scores = sum(game["score"] is not None and game["score"] == game["reported"] for game in games)
    true_ends = sum(map(_ended_truly, games))
    is_right = not missing and true_scores == true_ends == len(games)
    return row | {
        "True final score": f"{true_scores} of {len(games)}",
        "True ending": f"{true_ends} of {len(games)}",
        "Passes": _yes(is_right and found["seconds"] < MOST_CALIBRATION_SECONDS),
    }


def _ended_truly(game):
    """Return whether the bot and the referee agree that a game ended, or that it ran out of time."""
    if game["end"] == "limit":
        return not game["ended"] and game["seconds"] > GAME_SECONDS - 1
    return game["end"] in ("over", "won") and game["ended"]


def _learning(entry, result):
    if not (stepped := _scores(result, "latest stepped")):
        return None
    live, chance = _scores(result, "latest virtual"), _scores(result, "random stepped")
    blind = _blind(result)
    return {
        "Minutes": f"{result['training']['minutes']:g}",
        "Policy": result["training"].get("policy", "q, of 35e71ad"),
        "Verdict": result["training"].get("verdict", ""),
        "Random": _median(chance),
        "Rule alone": _median(_scores(result, "first stepped")),
        "Stepped": _median(stepped),
        "Live": _median(live),
        "PPO": _median(_scores(result, "ppo stepped")),
        "DQN": _median(_scores(result, "dqn stepped")),
        "Twice the blind score": "" if blind is None else _yes(median(stepped) >= max(2 * blind, 1)),
        "Reaches the target": _yes(median(stepped) >= _target(entry, result)),
    }


def _costs(entry, result):
    megabytes, latency = result.get("training", {}).get("megabytes"), result.get("latency")
    if not (megabytes or latency):
        return None
    return {
        "Training's MB, by quarter": ", ".join(f"{each:,}" for each in megabytes or ()),
        "Live decision in ms: median, 99th percentile": f"{latency['median']}, {latency['99th']}"
        if latency
        else "",
    }


def _parity(entry, result):
    stepped, live = (result.get("parity", {}).get(stage) for stage in ("stepped", "virtual"))
    if not (stepped and live):
        return None
    chance = 1 if len({*stepped, *live}) == 1 else mannwhitneyu(stepped, live).pvalue
    return {"Random, stepped": _median(stepped), "Random, live": _median(live), "p": f"{chance:.2f}"}


def _visit(entry, result):
    if not (visit := result.get("visit")):
        return None
    return {
        "Minutes": f"{visit['minutes']:g}",
        "Champion": _median(visit["latest"]),
        "Random": _median(visit["random"]),
        "Files": str(visit["files"]),
        "Most requests for one": str(visit["most"]),
        "Other requests": str(len(visit["others"])),
    }


def _scores(result, key):
    """Return the referee's scores. A game that never began counts as 0."""
    return [game["score"] or 0 for game in result.get(key, [])]


def _median(scores):
    return f"{median(scores):,g} ({len(scores)})" if scores else ""


def _yes(flag):
    return "yes" if flag else "no"
