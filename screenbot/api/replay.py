"""The `replay` command runs the sensors and a policy over a recording."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from screenbot.env.replay_comparison import Clip, ClipWriter, ReplayResult, compare_with_recording
from screenbot.spec.errors import BadInputError
from screenbot.store.games import find_game, load_game
from screenbot.store.genomes import load_genome
from screenbot.store.outputs import check_output
from screenbot.store.recordings import Recording, open_recording


def replay(
    folder: str | Path,
    *,
    game: str | Path | None = None,
    genome: str | Path | None = None,
    episode: int | None = None,
) -> list[ReplayResult]:
    """Run today's sensors and policy over a recording, with no browser.

        assert all(result.matches for result in screenbot.replay("recordings/mine"))

    Args:
        folder: A recording, from `screenbot.play(record=...)` or `screenbot record`.
        game: The calibration to read it with. By default, the one that it was made with.
        genome: The genome whose decisions are compared with the recorded ones. By default, the recorded one.
        episode: The number of the only episode to replay.

    Returns:
        One result for each episode.

    Raises:
        BadInputError: An argument or a file is wrong.
    """
    return list(replays(folder, game=game, genome=genome, episode=episode))


def replays(
    folder: str | Path,
    *,
    game: str | Path | None = None,
    genome: str | Path | None = None,
    episode: int | None = None,
    clip: Clip | None = None,
) -> Iterator[ReplayResult]:
    """Yield each episode's result as it comes. The clip shows the last episode."""
    if clip:
        check_output(clip.path, clip.kind)
    loaded = load_game(game or _game_of(open_recording(Path(folder))))
    recording = open_recording(Path(folder), loaded)
    reference = genome or recording.genome_file
    chosen = load_genome(reference, loaded)[1] if reference else None
    episodes = [each for each in recording.episodes if episode in (None, each.number)]
    if not episodes:
        first, last = recording.episodes[0].number, recording.episodes[-1].number
        raise BadInputError(f"{folder} has no episode {episode}. Its episodes run from {first} to {last}.")
    film = ClipWriter(loaded, episodes[-1], clip) if clip else None
    for each in episodes:
        yield compare_with_recording(loaded, each, chosen, film if each is episodes[-1] else None)
    if film:
        film.save()


def _game_of(recording: Recording) -> Path:
    for reference in filter(None, (recording.manifest.calibration, recording.manifest.game)):
        with contextlib.suppress(BadInputError):
            return find_game(reference)
    raise BadInputError(
        f"{recording.folder} is of {recording.manifest.game}, whose calibration is not here. "
        "Name its folder with --game."
    )
