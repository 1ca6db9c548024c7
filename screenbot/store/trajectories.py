"""Trajectories and rollouts as compressed bytes, for workers' answers and for run folders."""

import io
import zipfile
from collections.abc import Sequence
from typing import Any

import numpy as np
import zstandard

from screenbot.spec.rollout import Pictures, Rollout
from screenbot.spec.trajectory import Trajectory
from screenbot.store.files import MEGABYTE

MAX_BYTES = 1000 * MEGABYTE


def pack_arrays(**arrays: Any) -> bytes:
    file = io.BytesIO()
    np.savez(file, **arrays)
    return zstandard.compress(file.getvalue(), 1)


def unpack_arrays(data: bytes) -> dict[str, Any]:
    """Read what `pack_arrays` wrote. Raise ValueError for anything else."""
    try:
        if not 0 <= zstandard.frame_content_size(data) <= MAX_BYTES:
            raise ValueError("the arrays are too large")
        with zipfile.ZipFile(io.BytesIO(zstandard.decompress(data))) as archive:
            if any(each.compress_type != zipfile.ZIP_STORED for each in archive.infolist()):
                raise ValueError("the arrays are compressed twice")
            return {
                name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
                for name in archive.namelist()
            }
    except (zstandard.ZstdError, zipfile.BadZipFile, EOFError, MemoryError) as error:
        raise ValueError("the arrays are damaged") from error


def pack_trajectories(trajectories: Sequence[Trajectory]) -> bytes:
    return pack_arrays(
        inputs=np.concatenate([each.inputs for each in trajectories]),
        choices=np.concatenate([each.choices for each in trajectories]),
        rewards=np.concatenate([each.rewards for each in trajectories]),
        lost=np.array([each.terminated for each in trajectories]),
        ends=np.cumsum([len(each.choices) for each in trajectories]),
    )


def unpack_trajectories(data: bytes) -> list[Trajectory]:
    arrays = unpack_arrays(data)
    parts = (np.split(arrays[name], arrays["ends"][:-1]) for name in ("inputs", "choices", "rewards"))
    return [Trajectory(*each) for each in zip(*parts, arrays["lost"].tolist(), strict=True)]


def pack_rollout(rollout: Rollout) -> bytes:
    compressed = rollout.pictures.compressed
    pictures = {
        "pictures": np.frombuffer(b"".join(compressed), np.uint8),
        "picture_ends": np.cumsum([len(each) for each in compressed]),
        "picture_shape": rollout.pictures.shape,
    }
    return pack_arrays(**vars(rollout) | pictures)


def unpack_rollout(data: bytes) -> Rollout:
    arrays = unpack_arrays(data)
    parts = np.split(arrays.pop("pictures"), arrays.pop("picture_ends")[:-1])
    pictures = Pictures(tuple(arrays.pop("picture_shape").tolist()), [each.tobytes() for each in parts])
    terminated = bool(arrays.pop("terminated"))
    return Rollout(pictures, **arrays, terminated=terminated)
