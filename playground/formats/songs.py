"""The song that a set list holds: its samples as FLAC, with none of its file's tags or pictures."""

import io
import zipfile
from dataclasses import dataclass, field

from playground.errors import InputError
from playground.media.sounds import RATE, SoundFile, frame_of

MAX_MINUTES = 30
MAX_SAMPLES = MAX_MINUTES * 60 * RATE
_MAX_BYTES = 5 * MAX_SAMPLES  # FLAC needs little more than four for a sample of noise


@dataclass(frozen=True, eq=False)
class StoredSong:
    title: str
    flac: bytes = field(repr=False)

    @classmethod
    def of(cls, file: SoundFile, title: str) -> "StoredSong":
        """Pack a sound, which takes about a second for each few minutes of it."""
        import av

        file.read(MAX_SAMPLES, MAX_SAMPLES + 1)  # which finds the end of one that is no longer
        if file.length is None or file.length > MAX_SAMPLES:
            raise InputError(
                f"{title} is over {MAX_MINUTES} minutes long, so the set list does not hold it; "
                "play it with --audio"
            )
        with av.open(packed := io.BytesIO(), "w", "flac") as container:
            stream = container.add_stream("flac", RATE, layout="stereo", format="s16")
            for start in range(0, file.length, RATE):
                samples = file.read(start, min(start + RATE, file.length))
                container.mux(stream.encode(frame_of(samples, start)))
            container.mux(stream.encode(None))
        return cls(title, packed.getvalue())

    @classmethod
    def read(cls, zipped: zipfile.ZipFile, name: str, title: str) -> "StoredSong":
        """Read a song from a member of an archive, which may be a stranger's."""
        member = zipped.getinfo(name)
        if member.compress_type != zipfile.ZIP_STORED or member.file_size > _MAX_BYTES:
            raise InputError(f"its {name} could unpack to any size")
        song = cls("".join(filter(str.isprintable, title)).strip() or "song", zipped.read(member))
        song.open()  # so that one which is no sound is found now
        return song

    def open(self) -> SoundFile:
        return SoundFile(io.BytesIO(self.flac), self.title, MAX_SAMPLES)
