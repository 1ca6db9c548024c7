"""Measures memory and disk over a long recording, by passing a real one through the recorder repeatedly.

python -m benchmarks.long_recording RECORDING
"""

import argparse
import itertools
import tempfile
from pathlib import Path

import psutil

from screenbot.env.callbacks import StepInfo
from screenbot.env.recorder import Recorder
from screenbot.sensors.reader import Reading
from screenbot.spec.protocols import NO_ACTION, Frame
from screenbot.store.recordings import RecordingWriter, open_recording

FRAMES_A_MINUTE = 60 * 30
NOTHING_READ = Reading(phase=None, score=None, values={})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", type=Path)
    parser.add_argument("--minutes", type=int, default=30)
    given = parser.parse_args()
    source = open_recording(given.recording)
    snapshots = (snapshot for episode in itertools.cycle(source.episodes) for snapshot in episode.snapshots())
    manifest = source.manifest.model_copy(update={"stage": "stepped"})  # So that it waits and drops nothing.
    with (
        tempfile.TemporaryDirectory() as folder,
        Recorder(RecordingWriter(Path(folder), manifest)) as recorder,
    ):
        recorder.on_episode_start(0)
        for count, snapshot in enumerate(
            itertools.islice(snapshots, given.minutes * FRAMES_A_MINUTE), start=1
        ):
            frame = Frame(count / 30, dict.fromkeys(recorder.areas(), snapshot.picture))
            recorder.on_frame(frame, source.episodes[0].view)
            recorder.on_step(
                StepInfo(frame.time, frame, NOTHING_READ, 0, snapshot.action or NO_ACTION, False, list)
            )
            if count % (5 * FRAMES_A_MINUTE) == 0:
                disk = sum(each.stat().st_size for each in Path(folder).iterdir())
                memory = psutil.Process().memory_info().rss
                print(
                    f"{count // FRAMES_A_MINUTE} min: {memory / 1e6:.0f} MB in use, {disk / 1e6:.1f} on disk"
                )


if __name__ == "__main__":
    main()
