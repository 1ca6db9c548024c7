"""Seeds that derive from other seeds."""

import hashlib


def derive_seed(*parts: int | str) -> int:
    """A 32-bit seed that depends on every part, and is the same in every process."""
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=4).digest())
