"""Pictures as people have them."""

import struct
import zlib

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from playground import Simulation
from playground.api import opening
from playground.errors import InputError, warn_once
from playground.formats import stills
from playground.media import images
from playground.workspace import feeding
from playground.workspace.feeding import Originals
from tests.media.footage import SHOW

RAMP = np.tile(np.linspace(0, 255, 64).round().astype(np.uint8), (40, 1))
DEEP = np.arange(65536, dtype=np.uint16).reshape(256, 256)


def png(path, width, height, depth, colour_type, rows):
    """For the kinds that Pillow cannot write."""
    header = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0)
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(b"".join(b"\0" + row for row in rows)), b"IEND"]
    path.write_bytes(
        stills.PNG_MAGIC + b"".join((len(c) - 4).to_bytes(4) + c + zlib.crc32(c).to_bytes(4) for c in chunks)
    )
    return path


@pytest.mark.parametrize(
    ("name", "mode", "tolerance"),
    [
        ("a.png", "L", 0), ("a.png", "RGB", 0), ("a.png", "P", 0), ("a.png", "LA", 0), ("a.png", "RGBA", 0),
        ("a.bmp", "RGB", 0), ("a.gif", "P", 0), ("a.tif", "RGB", 0), ("a.tif", "CMYK", 0),
        ("a.jpg", "RGB", 4), ("a.jpg", "CMYK", 4), ("a.webp", "RGB", 6), ("фото 写真.JPEG", "L", 4),
    ],
)  # fmt: skip
def test_every_format_gives_the_ramp(tmp_path, name, mode, tolerance):
    Image.fromarray(RAMP).convert(mode).save(tmp_path / name)
    light = images.read_image(tmp_path / name)
    assert light.dtype == np.float32
    np.testing.assert_allclose(light * 255, RAMP, atol=tolerance + 1e-3)


def test_colour_is_weighed_as_encoded(tmp_path):
    Image.fromarray(np.uint8([[[255, 0, 0], [0, 255, 0], [0, 0, 255]]])).save(tmp_path / "a.png")
    np.testing.assert_allclose(images.read_image(tmp_path / "a.png"), [[0.299, 0.587, 0.114]], rtol=1e-6)


@pytest.mark.parametrize(("name", "order"), [("a.png", "<u2"), ("a.tif", "<u2"), ("a.tif", ">u2")])
def test_a_16_bit_grey_ramp_keeps_its_levels(tmp_path, name, order):
    Image.fromarray(DEEP.astype(order)).save(tmp_path / name)
    assert (np.rint(images.read_image(tmp_path / name) * 65535) == DEEP).all()


@pytest.mark.parametrize(("colour_type", "greys", "alphas"), [(2, 3, 0), (4, 1, 1), (6, 3, 1)])
def test_a_16_bit_colour_png_keeps_its_levels(tmp_path, colour_type, greys, alphas):
    samples = np.dstack([DEEP] * greys + [np.full_like(DEEP, 65535)] * alphas).astype(">u2")
    path = png(tmp_path / "a.png", 256, 256, 16, colour_type, [row.tobytes() for row in samples])
    assert (np.rint(images.read_image(path) * 65535) == DEEP).all()


@pytest.mark.parametrize("compression", ["raw", "deflate"])
def test_a_16_bit_colour_tiff_keeps_its_levels(tmp_path, compression):
    import av

    codec = av.CodecContext.create("tiff", "w")
    codec.width, codec.height, codec.pix_fmt = 256, 256, "rgb48le"
    codec.options = {"compression_algo": compression}
    (packet,) = codec.encode(av.VideoFrame.from_ndarray(np.dstack([DEEP] * 3), format="rgb48le"))
    (tmp_path / "a.tif").write_bytes(bytes(packet))
    assert (np.rint(images.read_image(tmp_path / "a.tif") * 65535) == DEEP).all()


@pytest.mark.parametrize("name", ["a.tif", "a.npy"])
@pytest.mark.parametrize(
    ("values", "expected"), [([0.25, 0.5], [0.25, 0.5]), ([-2, 0, 6], [0, 0.25, 1]), ([7, 7], [1, 1])]
)
def test_floats_are_kept_in_range_and_stretched_outside_it(tmp_path, name, values, expected):
    array = np.float32([values])
    np.save(tmp_path / name, array) if name == "a.npy" else Image.fromarray(array).save(tmp_path / name)
    np.testing.assert_array_equal(images.read_image(tmp_path / name), [expected])


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "u4", "i4", "u2"])
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("layout", ["grey", "contig", "separate"])
def test_a_tiff_of_any_sample_type_gives_the_ramp(tmp_path, dtype, order, compression, layout):
    grey = (RAMP / 255 * (1 if dtype[0] == "f" else np.iinfo(dtype).max)).astype(dtype)
    colour = {} if layout == "grey" else {"photometric": "rgb", "planarconfig": layout}
    samples = np.stack([grey] * 3, 0 if layout == "separate" else -1) if colour else grey
    tifffile.imwrite(tmp_path / "a.tif", samples, byteorder=order, compression=compression, **colour)
    np.testing.assert_allclose(images.read_image(tmp_path / "a.tif"), RAMP / 255, atol=3e-4)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_float64_tiff_is_turned_as_a_png_would_be(tmp_path, orientation):
    pixels, exif = np.arange(6, dtype=np.uint8).reshape(2, 3), Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(pixels).save(tmp_path / "a.png", exif=exif)
    tifffile.imwrite(tmp_path / "a.tif", pixels / 255, extratags=[(0x0112, "H", 1, orientation)])
    np.testing.assert_array_equal(*(images.read_image(tmp_path / name) for name in ("a.tif", "a.png")))


def test_a_truncated_float64_tiff_is_refused(tmp_path):
    tifffile.imwrite(path := tmp_path / "a.tif", RAMP / 255)
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(InputError, match="truncated"):
        images.read_image(path)


def test_a_tiff_cut_before_its_directory_is_refused(tmp_path):
    (tmp_path / "a.tif").write_bytes(b"II*\0" + struct.pack("<I", 2000) + bytes(100))
    with pytest.raises(InputError, match="truncated or damaged"):
        images.read_image(tmp_path / "a.tif")


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
@pytest.mark.parametrize("ink", [0, 255])
def test_a_shape_on_transparency_stays_visible(tmp_path, mode, ink):
    pixels = np.full((16, 16, 4), ink, np.uint8)
    pixels[..., 3] = 0
    pixels[4:8, 4:8, 3] = 255
    Image.fromarray(pixels).convert(mode).save(tmp_path / "a.png")
    light = images.read_image(tmp_path / "a.png")
    assert (light[5, 5], light[0, 0]) == pytest.approx((ink / 255, 1 - ink / 255))


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp"])
def test_exif_rotation_is_applied(tmp_path, name):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(RAMP).save(tmp_path / name, exif=exif)
    np.testing.assert_allclose(images.read_image(tmp_path / name) * 255, np.rot90(RAMP, -1), atol=6)


def test_fitting_crops_about_the_centre_and_does_not_stretch():
    y, x = np.mgrid[-50:50, -200:200] + 0.5
    fitted = images.fit(np.hypot(x, y) < 40, (50, 60)) > 0.5
    assert fitted.any(0).sum() == fitted.any(1).sum() == 40
    assert np.argwhere(fitted).mean(0) == pytest.approx((24.5, 29.5))


@given(*[st.integers(1, 300)] * 2, *[st.integers(8, 100)] * 2)
def test_any_aspect_fits_any_field_within_its_range(rows, cols, height, width):
    fitted = images.fit(np.random.default_rng(0).integers(0, 2, (rows, cols)), (height, width))
    assert fitted.shape == (height, width)
    assert 0 <= fitted.min() <= fitted.max() <= 1


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif", "a.webp", "a.bmp", "a.gif", "a.npy"])
@pytest.mark.parametrize("kept", [0, 0.02, 0.6])
def test_a_truncated_picture_is_refused(tmp_path, name, kept):
    path, pixels = tmp_path / name, np.random.default_rng(0).integers(0, 256, (64, 64), np.uint8)
    np.save(path, pixels) if name == "a.npy" else Image.fromarray(pixels).save(path)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match=rf"{name}.*damaged"):
        images.read_image(path)


@pytest.mark.parametrize("side", [11_000, 100_000])
def test_an_oversized_picture_is_refused_from_its_header(tmp_path, side):
    with pytest.raises(InputError, match=r"too large.*120,000,000"):
        images.read_image(png(tmp_path / "a.png", side, side, 8, 0, []))


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array([[np.nan, 1]]), "NaN"),
        (np.zeros(9), "shape"),
        (np.zeros((3, 9, 9)), "shape"),
        (np.zeros((9, 9), complex), "real numbers"),
        (np.array([[{}]], object), "objects"),
    ],
)
def test_an_array_that_is_no_picture_is_refused(tmp_path, array, message):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(InputError, match=message):
        images.read_image(tmp_path / "a.npy")


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        images.read_image(tmp_path / "gone.png")
    with pytest.raises(InputError, match="a folder"):
        images.read_image(tmp_path)


def with_thumbnail(path):
    with tifffile.TiffWriter(path) as tiff:
        tiff.write(RAMP)
        tiff.write(RAMP[::4, ::4], subfiletype=1)


@pytest.mark.parametrize(
    ("write", "told"),
    [
        (lambda path: tifffile.imwrite(path, DEEP), []),
        (lambda path: tifffile.imwrite(path, RAMP / np.float32(255)), []),
        (with_thumbnail, []),
        (lambda path: tifffile.imwrite(path, RAMP - np.float32(5)),
         ["has values outside 0..1, so -5..250 is stretched to 0..1"]),
        (lambda path: tifffile.imwrite(path, np.stack([RAMP] * 5)),
         ["holds 5 pictures, and only one is used"]),
        (
            lambda path: tifffile.imwrite(path, np.stack([RAMP] * 5), imagej=True, truncate=True),
            ["holds 5 pictures, and only one is used"],
        ),
        (
            lambda path: tifffile.imwrite(path, np.dstack([RAMP] * 6),
                                          photometric="minisblack", planarconfig="contig"),
            ["has more channels than a picture, and loses 5"],
        ),
        (
            lambda path: Image.fromarray(RAMP).save(path, "GIF", save_all=True,
                                                    append_images=[Image.fromarray(~RAMP)]),
            ["holds 2 pictures, and only one is used"],
        ),
    ],
)  # fmt: skip
def test_what_a_picture_loses_is_said(tmp_path, write, told):
    write(tmp_path / "a.tif")
    images.read_image(tmp_path / "a.tif", (heard := []).append)
    assert heard == [f"a.tif {each}" for each in told]


@pytest.mark.parametrize(
    ("name", "shape", "told"),
    [
        ("a.tif", (40, 64), []),
        ("a.tif", (40, 40), ["a.tif is 64x40, and is cropped to its middle 40x40 to fit 40x40"]),
        ("a.tif", (20, 32), ["a.tif is 64x40, and is resampled to fit 32x20"]),
        ("a.tif", (8, 32), ["a.tif is 64x40, and is cropped to its middle 64x16 and resampled to fit 32x8"]),
        ("a.jpg", (8, 32), []),
    ],
)
def test_fitting_a_tiff_is_said_and_fitting_a_photo_is_not(tmp_path, caplog, name, shape, told):
    Image.fromarray(RAMP).save(path := tmp_path / name)
    (preset := tmp_path / "show.toml").write_text(SHOW)
    warn_once.cache_clear()
    Simulation(preset, backend="cpu", shape=shape, inputs={"photo": path})
    assert caplog.messages == told
    settings = opening.start(preset, "cpu", shape=shape).settings
    for target in ("photo", "trail"):
        assert feeding.picture(path, settings, target, Originals()).remarks == tuple(told)
