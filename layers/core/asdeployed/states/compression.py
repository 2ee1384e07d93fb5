"""Pulumi's own backend can compress a state."""

import gzip
import sys
import zlib
from io import BytesIO

from asdeployed.states.resources import Unreadable

_DAMAGED = "it is compressed, and damaged or cut short. Restore it from an earlier version"


def uncompressed(data: bytes, most: int) -> bytes:
    """At most that many bytes of it, if it is compressed. Raises Unreadable."""
    if data.startswith(b"\x1f\x8b"):
        try:
            return gzip.open(BytesIO(data)).read(most)
        except (OSError, EOFError, zlib.error):
            raise Unreadable(_DAMAGED) from None
    if data.startswith(b"\x28\xb5\x2f\xfd"):
        # It is native code, which few stacks need to load.
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd

        try:
            return zstd.open(BytesIO(data)).read(most)
        except (EOFError, zstd.ZstdError):
            raise Unreadable(_DAMAGED) from None
    return data
