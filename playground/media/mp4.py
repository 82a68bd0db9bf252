"""Finishing an MP4 that was written in fragments."""

from pathlib import Path

from playground.files import Draft
from playground.media.encoders import name_for_apple

_UNDECODED = {"skip_frame": "all", "probesize": "32"}  # or opening decodes frames, which is slow


def defragment(path: Path) -> None:
    """Copies it into an MP4 with one index at the front, as editors and phones want.

    FFmpeg can add an index in place, but on a full disk that ruins the whole file.
    """
    import av

    with Draft(path) as draft:
        copy, options = str(draft.hidden.absolute()), {"movflags": "faststart"}
        with (
            av.open(str(path.absolute()), options=_UNDECODED) as fragments,
            av.open(copy, "w", "mp4", container_options=options) as whole,
        ):
            streams, copied = [whole.add_stream_from_template(each, True) for each in fragments.streams], 0
            for stream in streams:
                name_for_apple(stream, "mp4")
            for packet in fragments.demux():
                if packet.size:
                    packet.stream, copied = streams[packet.stream.index], copied + packet.size
                    whole.mux(packet)
        with av.open(
            copy, options=_UNDECODED
        ) as written:  # FFmpeg does not always say when the last writes failed
            if sum(packet.size for packet in written.demux()) != copied:
                raise OSError("there is no room to index it; it plays as it is")


def drop_torn_fragment(path: Path) -> None:
    """Players refuse a whole MP4 that ends inside a fragment's header, as a full disk can leave it."""
    with path.open("r+b") as file:
        size, position, kept = path.stat().st_size, 0, 0
        while (length := int.from_bytes(file.read(4))) >= 8 and (position := position + length) <= size:
            kept = position if file.read(4) == b"mdat" else kept
            file.seek(position)
        file.truncate(kept)
