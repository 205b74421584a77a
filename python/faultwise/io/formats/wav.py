"""Sound files: WAV and its kin."""

import io
import re
from pathlib import Path
from typing import Any

from faultwise.errors import InputError
from faultwise.io import metadata
from faultwise.io.contents import WHOLE, Channel, Contents, Rate, Stored

_UNWRITTEN = b"data\0\0\0\0"
_STREAMED = 2**31 - 2**16  # a program that cannot seek declares about the largest size there is


def read_wav(path: Path) -> Contents:
    """Read PCM of any depth, scaled so that full scale is 1, or floating-point samples."""
    import soundfile

    patched = None
    if not soundfile.info(path).frames:
        # A recorder that loses power never writes the size, so the samples run to the file's end.
        patched = path.read_bytes().replace(_UNWRITTEN, b"data\xff\xff\xff\xff", 1)

    def opened() -> Any:
        return soundfile.SoundFile(io.BytesIO(patched) if patched else path)

    def read_rows(start: int, stop: int) -> Any:
        with opened() as file:
            file.seek(start)
            return file.read(stop - start)

    with opened() as file:
        sizes = re.search(r"^data : (\d+) \(should be (\d+)\)", file.extra_info, re.M)
        if sizes and int(sizes[2]) + 8 < int(sizes[1]) < _STREAMED:
            raise InputError(
                f"it is cut short: it declares {int(sizes[1]):,} bytes and holds {int(sizes[2]):,}"
            )
        rate = Rate(file.samplerate, metadata.FORMAT)
        columns: Any = Stored.interleaved(file.frames, file.channels, read_rows)
        if file.frames * file.channels <= WHOLE:
            columns = file.read(always_2d=True).T
        return Contents([Channel(each, fs=rate) for each in columns], time=file.date or None)
