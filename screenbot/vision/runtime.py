"""Opens networks in ONNX Runtime, on one thread and with nothing downloaded or logged."""

import os
from pathlib import Path
from typing import Any

from screenbot.spec.errors import NotFoundError
from screenbot.spec.system import install_advice


def load_runtime() -> Any:
    """Import onnxruntime, which is slow, and which the bundled games never need."""
    # Otherwise the import itself writes a device's id, and queues reports. Later is too late.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        import onnxruntime
    except ImportError as error:
        # On Windows it needs Microsoft's C++ runtime, which a new installation may lack.
        raise NotFoundError(
            f"The text recogniser's runtime does not load ({error}). {install_advice('onnxruntime')}"
        ) from None
    return onnxruntime


def open_model(path: Path) -> Any:
    onnxruntime = load_runtime()
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    # The arena would keep the memory of the largest picture for the life of each worker.
    options.enable_cpu_mem_arena = False
    try:
        return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
    except Exception:  # Its errors share no base class.
        raise damaged_model(path, "is missing, cut short or not a network") from None


def damaged_model(path: Path, fault: str) -> NotFoundError:
    return NotFoundError(f"The model {path} {fault}. Install screenbot again.")
