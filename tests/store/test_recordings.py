import json
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from screenbot.spec.errors import BadInputError
from screenbot.spec.protocols import Action
from screenbot.spec.recordings import Closing, Manifest, Opening, Sight
from screenbot.spec.results import EpisodeRecord
from screenbot.store.games import load_game
from screenbot.store.recordings import RecordingWriter, open_recording

MANIFEST = Manifest(game="toy", size=(40, 30), stage="virtual", player="person")
RECORD = EpisodeRecord(seed=7, score=3, end="over", game_seconds=1, wall_seconds=1, measures={})


def noise(count, size=MANIFEST.size):
    return np.random.default_rng(0).integers(0, 256, (count, size[1], size[0], 3), np.uint8)


def write(folder, pictures, manifest=MANIFEST):
    """Write one episode. Return its file, and the file's size after each frame."""
    writer, path, sizes = RecordingWriter(Path(folder), manifest), Path(folder, "episode-0001.zst"), []
    writer.add(Opening(seed=7))
    for index, picture in enumerate(pictures):
        writer.add(Sight(time=index / 30, action=("left",) if index % 2 else ()), picture)
        sizes.append(path.stat().st_size)
    writer.add(Closing(record=RECORD))
    return path, sizes


def test_pictures_keys_and_times_come_back_exactly():
    pictures = noise(5)
    write("recording", pictures)
    (episode,) = open_recording(Path("recording")).episodes
    times, read, actions = zip(*episode.snapshots(), strict=True)
    assert np.array_equal(read, pictures)
    assert times == tuple(index / 30 for index in range(5))
    assert actions == tuple(Action(frozenset(each)) for each in ([], ["left"], [], ["left"], []))
    assert episode.outline == (5, 4 / 30, RECORD)


@given(st.floats(0, 1), st.sampled_from([b"", bytes(4096)]))
def test_a_recording_cut_anywhere_opens_up_to_its_last_whole_frame(share, padding):
    with tempfile.TemporaryDirectory() as folder:
        pictures = noise(8)
        path, sizes = write(folder, pictures)
        whole = 1 + round(share * 7)
        # A killed process stops anywhere. After a power cut the end of a file may be zeros.
        cut = sizes[whole - 1] if padding else round(sizes[0] + share * (sizes[-1] - sizes[0]))
        path.write_bytes(path.read_bytes()[:cut] + padding)
        (episode,) = open_recording(Path(folder)).episodes
        read = [snapshot.picture for snapshot in episode.snapshots()]
        assert np.array_equal(read, pictures[: sum(size <= cut for size in sizes)])
        assert episode.outline.record is None


def test_a_scrolling_background_is_stored_once():
    manifest = MANIFEST.model_copy(update={"size": (320, 200)})
    (background,) = noise(1, manifest.size) // 64
    _, sizes = write("recording", [np.roll(background, shift, axis=1) for shift in range(20)], manifest)
    assert sizes[-1] - sizes[0] < sizes[0]


def test_a_folder_in_use_is_never_overwritten():
    write("recording", noise(1))
    with pytest.raises(BadInputError, match="never overwritten"):
        RecordingWriter(Path("recording"), MANIFEST)


def test_nothing_is_left_of_a_recording_that_never_began():
    RecordingWriter(Path("recording"), MANIFEST).close()
    assert not Path("recording").exists()


@pytest.mark.parametrize(
    ("changes", "frames", "message"),
    [
        ({"game": "dino", "size": (600, 150)}, 0, "holds no frames. Make one with `screenbot record dino`"),
        ({}, 1, "of toy, not of dino. Make one with `screenbot record dino`"),
        ({"game": "dino"}, 1, "pictures of 40x30, and dino is 600x150"),
    ],
)
def test_an_unfit_recording_says_what_to_record(changes, frames, message):
    write("recording", noise(frames), MANIFEST.model_copy(update=changes))
    with pytest.raises(BadInputError, match=message):
        open_recording(Path("recording"), load_game("dino"))


def test_a_newer_format_is_refused_by_name():
    write("recording", noise(1))
    Path("recording/recording.json").write_text(json.dumps(MANIFEST.model_dump() | {"version": 2}))
    with pytest.raises(BadInputError, match=r"recording\.json: format version 2 is newer"):
        open_recording(Path("recording"))
