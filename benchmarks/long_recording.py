"""Memory and disk over a long recording: a real one is fed through the recorder again and again.

python benchmarks/long_recording.py teacher
"""

import argparse
import itertools
import tempfile
from pathlib import Path

import psutil

from screenbot.env.callbacks import StepInfo
from screenbot.env.recorder import Recorder
from screenbot.spec.protocols import Frame
from screenbot.store.recordings import RecordingWriter, open_recording

LOOKS_A_MINUTE = 60 * 30


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", type=Path)
    parser.add_argument("--minutes", type=int, default=30)
    given = parser.parse_args()
    source = open_recording(given.recording)
    looks = (look for episode in itertools.cycle(source.episodes) for look in episode.snapshots())
    manifest = source.manifest.model_copy(update={"stage": "stepped"})  # So that it waits and drops nothing.
    with (
        tempfile.TemporaryDirectory() as folder,
        Recorder(RecordingWriter(Path(folder), manifest)) as recorder,
    ):
        recorder.begin(0)
        for count, look in enumerate(itertools.islice(looks, given.minutes * LOOKS_A_MINUTE), start=1):
            frame = Frame(count / 30, dict.fromkeys(recorder.areas(), look.picture))
            recorder.glimpse(frame, source.episodes[0].view)
            recorder.see(StepInfo(frame.time, frame, None, 0, look.action or frozenset(), list))
            if count % (5 * LOOKS_A_MINUTE) == 0:
                disk = sum(each.stat().st_size for each in Path(folder).iterdir())
                memory = psutil.Process().memory_info().rss
                print(
                    f"{count // LOOKS_A_MINUTE} min: {memory / 1e6:.0f} MB in use, {disk / 1e6:.1f} on disk"
                )


if __name__ == "__main__":
    main()
