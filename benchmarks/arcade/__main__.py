"""Times, calibrates, trains and plays games by others, under a referee.

    python -m benchmarks.arcade FOLDER [--games breakout,moles] [--steps calibrate,check] [--minutes 15]

FOLDER holds a checkout of each game, named as in games.json. Each result is saved as soon as it is known,
and a second run goes on where the first stopped. docs/arcade.md describes the steps.
"""

import argparse
import sys
from pathlib import Path

from benchmarks.arcade.runner import ARCADE, STEPS, Runner, StepFailedError, game_entry
from benchmarks.arcade.tables import tables, write_docs

HERE = Path(__file__).resolve().parent
USUAL_STEPS = "speed,blind,calibrate,check,train,stepped,live,random"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--games", default=",".join(ARCADE), help="portal-NAME is NAME inside portal.html")
    parser.add_argument("--steps", default=USUAL_STEPS, help=f"from {', '.join(STEPS)}; or none")
    parser.add_argument("--minutes", type=float, default=15, help="for calibrating and training one game")
    parser.add_argument("--workers", type=int)
    parser.add_argument(
        "--beside", type=Path, help="another checkout of screenbot, to time by turns with this one"
    )
    parser.add_argument(
        "--again", action="store_true", help="repeat the chosen steps, and drop what followed"
    )
    parser.add_argument(
        "--show", action="store_true", help="calibrate from a scripted showing; give other --results"
    )
    parser.add_argument("--work", type=Path, default=Path("runs/arcade"), help="for calibrations and runs")
    parser.add_argument("--results", type=Path, default=HERE / "results")
    parser.add_argument("--docs", type=Path, help="a page whose tables to rewrite, as docs/arcade.md")
    given = parser.parse_args()
    steps = [] if given.steps == "none" else given.steps.split(",")
    if unknown := set(steps) - set(STEPS):
        parser.error(f"there is no step {min(unknown)}; choose from {', '.join(STEPS)}")
    try:
        entries = {name: game_entry(name, given.folder) for name in given.games.split(",") if steps}
    except ValueError as error:
        parser.error(str(error))

    failed, beside = False, given.beside and given.beside.resolve()
    for name, entry in entries.items():
        runner = Runner(
            name, entry, given.work, given.results, given.minutes, given.workers, beside, given.show
        )
        try:
            runner.run(steps, again=given.again)
        except StepFailedError as error:
            print(f"{name}: {error}", file=sys.stderr, flush=True)
            failed = True
    print(tables(given.results))
    if given.docs:
        write_docs(given.docs, given.results)
    sys.exit(int(failed))


if __name__ == "__main__":
    main()
