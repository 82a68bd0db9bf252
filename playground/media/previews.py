"""Quick, small pictures of other people's pictures and videos, for a list of files.

Whatever would take long or need much memory is passed over. Colour profiles are not applied.
"""

import warnings
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from playground.files import open_file
from playground.media import decoders, images

MAX_BYTES = 64 << 20  # of a picture's file
MAX_PIXELS = (
    36_000_000  # that are decoded, which is 8K; a JPEG is decoded at as little as an eighth of its sides
)
_MAX_EXACT_PIXELS = 13_000_000  # of a picture that only our own reader takes, which works in floats
_MAX_PACKETS = 120
_QUICK = ("PNG", "JPEG", "AVIF", "WebP", "BMP", "GIF")

Size = tuple[int, int]  # width and height


def of_picture(path: Path, size: Size) -> Image.Image | None:
    """An upright picture that is at least `size` if the file is. Raises anything for a damaged file."""
    with open_file(path) as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about odd metadata, and sizes that are checked here
        kind = decoders.format_of(file.read(decoders.START_BYTES))
        if not kind or path.stat().st_size > MAX_BYTES:
            return None
        file.seek(0)
        if kind.name in _QUICK:
            picture = Image.open(file, formats=[kind.name.upper()])
            picture.draft("RGB", (max(size),) * 2)
            sides = picture.size
            if not picture.mode.startswith("I"):  # Pillow would clip 16 bits to 8
                is_small = sides[0] * sides[1] <= MAX_PIXELS
                return ImageOps.exif_transpose(picture).convert("RGBA") if is_small else None
        elif kind.name == "TIFF":
            sides = decoders.tiff_shape(file)
        elif kind.name == "HEIC":
            import pi_heif  # here, as few pictures need it

            sides = pi_heif.open_heif(file).size
        else:
            return None
    if sides[0] * sides[1] > _MAX_EXACT_PIXELS:
        return None
    return Image.fromarray(np.rint(255 * images.read_colour(path, tell=bool)).astype(np.uint8))


def of_video(path: Path) -> Image.Image | None:
    """An upright frame from a little way in, as many videos start black. Raises anything for damage."""
    import av  # slow to load

    from playground.media.movies import indexing

    with open_file(path) as file:
        container, stream = indexing.open_video(lambda: file)
        with container:
            if stream.codec_context.width * stream.codec_context.height > MAX_PIXELS:
                return None
            stream.codec_context.options = {"max_pixels": str(MAX_PIXELS)}
            if (duration := container.duration or 0) > av.time_base:
                container.seek((container.start_time or 0) + duration // 4)
            for packet in islice(container.demux(stream), _MAX_PACKETS):
                for frame in packet.decode():
                    return frame.to_image().rotate(frame.rotation, expand=True)
    return None
