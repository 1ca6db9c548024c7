"""Making recordings."""

from pathlib import Path

from screenbot.episode.recorder import Recorder
from screenbot.spec.calibration import Game
from screenbot.spec.genome import Genome
from screenbot.spec.launch import Launch
from screenbot.spec.recordings import Manifest
from screenbot.store.recordings import RecordingWriter


def make_recorder(
    folder: Path,
    reference: str | Path,
    game: Game,
    launch: Launch,
    genome: Genome | None,
    limit: float | None,
) -> Recorder:
    """`reference` is the game as the user gave it. Without a genome, the player is a person."""
    manifest = Manifest(
        game=game.name,
        calibration=None if str(reference) == game.name else str(reference),
        size=game.calibration.size,
        stage=launch.stage,
        player="genome" if genome else "person",
        limit=limit,
    )
    return Recorder(RecordingWriter(folder, manifest, genome))
