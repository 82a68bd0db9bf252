"""Pictures from phones, scanners and print shops come out upright and in sRGB."""

import shutil
import struct
import sys
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms

from playground.errors import InputError
from playground.formats import sources
from playground.media import images

INPUTS = Path(__file__).parent / "inputs"
RAMP = np.tile(np.linspace(0, 1, 64), (32, 1))
COLOURS = np.random.default_rng(0).integers(0, 256, (12, 16, 3), np.uint8)
ADOBE_RGB = imagecodecs.cms_profile("adobergb")
ADOBE_TO_SRGB = np.array([[1.39836, -0.39836, 0], [0, 1, 0], [0, -0.04293, 1.04293]])  # in linear light


def encoded(linear):
    linear = np.clip(linear, 0, 1)
    return np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


@pytest.mark.parametrize(
    ("name", "tolerance"),
    [
        ("exif-gps-lat-signed.jpg", 0.02), ("exif-resolution-as-text.jpg", 0.02), ("ramp.avif", 0.02),
        ("ramp.heic", 0.02), ("white-is-zero-16.tif", 1 / 65535),
    ],
)  # fmt: skip
def test_each_sample_is_an_upright_ramp(name, tolerance):
    np.testing.assert_allclose(images.read_image(INPUTS / name), RAMP, atol=tolerance)
    np.testing.assert_allclose(images.read_colour(INPUTS / name), np.dstack([RAMP] * 3), atol=tolerance)


def test_a_12_bit_tiff_is_white_at_4095():
    with Image.open(INPUTS / "grey-12bit.tif") as image:
        levels = np.asarray(image)
    assert (levels.min(), levels.max()) == (0, 4095)
    np.testing.assert_array_equal(images.read_image(INPUTS / "grey-12bit.tif"), np.float32(levels / 4095))


@pytest.mark.parametrize("name", ["ramp.heic", "ramp.avif", "exif-gps-lat-signed.jpg"])
@pytest.mark.parametrize("renamed", ["IMG_1.HEIC", "photo.jpg", "photo.jfif", "photo"])
def test_a_photo_as_source_is_offered_as_a_picture_whatever_its_name(tmp_path, name, renamed):
    with pytest.raises(sources.PlainPictureError):
        sources.open_source(shutil.copy(INPUTS / name, tmp_path / renamed))


def test_heic_without_its_decoder_says_what_is_missing(monkeypatch):
    monkeypatch.setitem(sys.modules, "pi_heif", None)
    with pytest.raises(InputError, match="needs pi-heif"):
        images.read_colour(INPUTS / "ramp.heic")


@pytest.mark.parametrize("name", ["ramp.heic", "ramp.avif"])
def test_a_truncated_phone_photo_is_refused(tmp_path, name):
    (tmp_path / name).write_bytes((INPUTS / name).read_bytes()[:-30])
    with pytest.raises(InputError, match="truncated or damaged"):
        images.read_colour(tmp_path / name)


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.bmp"])
def test_colour_is_exact_and_luminance_follows_from_it(tmp_path, name):
    Image.fromarray(COLOURS).save(tmp_path / name)
    colour = images.read_colour(tmp_path / name)
    np.testing.assert_array_equal(colour, np.float32(COLOURS / 255), strict=True)
    np.testing.assert_allclose(images.read_image(tmp_path / name), colour @ (0.299, 0.587, 0.114), atol=1e-7)


@pytest.mark.parametrize("kind", range(1, 13))
@pytest.mark.parametrize("tag", [0x010F, 0x011A, 0x0128, 0x8769, 0x8825])
def test_an_exif_tag_of_any_wrong_type_harms_nothing(tmp_path, tag, kind):
    entries = struct.pack("<HHII", 0x0112, 3, 1, 6) + struct.pack("<HHII", tag, kind, 1, 7)
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + entries + bytes(4)
    Image.fromarray(COLOURS).save(tmp_path / "a.jpg", exif=exif)
    assert images.read_image(tmp_path / "a.jpg").shape == (16, 12)


def test_unreadable_exif_and_profile_are_mentioned_and_passed_over(tmp_path, caplog):
    Image.fromarray(COLOURS).save(tmp_path / "a.png", exif=b"Exif\0\0nonsense", icc_profile=b"nonsense" * 30)
    np.testing.assert_allclose(images.read_colour(tmp_path / "a.png") * 255, COLOURS, atol=1e-4)
    assert "EXIF is damaged" in caplog.text
    assert "profile is damaged" in caplog.text


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.webp", "a.jpg", "a.avif"])
def test_a_profile_is_converted_to_srgb(tmp_path, name):
    plain = tmp_path / f"plain-{name}"
    Image.fromarray(COLOURS).save(plain)
    Image.fromarray(COLOURS).save(tmp_path / name, icc_profile=ADOBE_RGB)
    expected = encoded(images.read_colour(plain) ** (563 / 256) @ ADOBE_TO_SRGB.T)
    np.testing.assert_allclose(images.read_colour(tmp_path / name), expected, atol=1 / 255)


def test_an_srgb_profile_changes_no_value(tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.fromarray(COLOURS).save(tmp_path / "a.png", icc_profile=profile)
    np.testing.assert_array_equal(images.read_colour(tmp_path / "a.png"), np.float32(COLOURS / 255))


@pytest.mark.parametrize("white", [np.uint16(65535), np.float32(1)])
def test_a_linear_grey_scan_keeps_its_depth_through_its_profile(tmp_path, white):
    samples = (np.linspace(0, 1, 4096).reshape(64, 64) * white).astype(white.dtype)
    tifffile.imwrite(tmp_path / "a.tif", samples, iccprofile=imagecodecs.cms_profile("gray", gamma=1.0))
    np.testing.assert_allclose(images.read_image(tmp_path / "a.tif"), encoded(samples / white), atol=2e-4)


@pytest.mark.parametrize(
    ("dtype", "bits"),
    [("u1", 2), ("u1", 4), ("u1", 8), ("u2", 10), ("u2", 12), ("u2", 16), ("f4", 32), ("f8", 64)],
)
@pytest.mark.parametrize("photometric", ["minisblack", "miniswhite"])
def test_grey_tiffs_of_any_depth_and_either_sense(tmp_path, dtype, bits, photometric):
    white = 1 if dtype[0] == "f" else 2**bits - 1
    levels = RAMP if white == 1 else np.rint(RAMP * white)
    stored = (white - levels if photometric == "miniswhite" else levels).astype(dtype)
    tifffile.imwrite(
        tmp_path / "a.tif", stored, photometric=photometric, bitspersample=bits if dtype[0] == "u" else None
    )
    np.testing.assert_allclose(images.read_image(tmp_path / "a.tif"), levels / white, atol=1e-7)


@pytest.mark.parametrize(
    ("mode", "compression", "tolerance"),
    [
        ("1", "group4", 0), ("P", "packbits", 0), ("RGB", "tiff_lzw", 0), ("RGB", "jpeg", 1),
        ("YCbCr", "jpeg", 2), ("CMYK", "tiff_lzw", 0),
    ],
)  # fmt: skip
def test_tiffs_in_every_colour_model_agree_with_libtiff(tmp_path, mode, compression, tolerance):
    Image.fromarray(COLOURS // 2 + 64).convert(mode).save(tmp_path / "a.tif", compression=compression)
    with Image.open(tmp_path / "a.tif") as image:
        expected = np.asarray(image.convert("RGB"))
    np.testing.assert_allclose(images.read_colour(tmp_path / "a.tif") * 255, expected, atol=tolerance + 1e-3)


def test_uncompressed_ycbcr_is_converted(tmp_path):
    stored = Image.fromarray(COLOURS).convert("YCbCr")
    stored.save(tmp_path / "a.tif")
    np.testing.assert_allclose(images.read_colour(tmp_path / "a.tif") * 255, stored.convert("RGB"), atol=1e-3)


def test_lab_is_converted(tmp_path):
    white, grey, teal = (255, 0, 0), (128, 0, 0), (153, -30, -10)  # L of 100, 50.2 and 60
    tifffile.imwrite(
        tmp_path / "a.tif", np.array([[white, grey, teal]]).astype(np.uint8), photometric="cielab"
    )
    expected = [[(255, 255, 255), (119, 119, 119), (57, 160, 161)]]
    np.testing.assert_allclose(images.read_colour(tmp_path / "a.tif") * 255, expected, atol=1)


def test_premultiplied_alpha_is_applied_once(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.full((4, 4, 4), 51, np.uint8), extrasamples=["assocalpha"])
    np.testing.assert_allclose(images.read_colour(tmp_path / "a.tif"), 0.2, rtol=1e-6)


def test_a_tiff_that_cannot_be_decoded_is_not_called_damaged(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", COLOURS, photometric="ycbcr")
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as tiff:
        tiff.pages.first.tags["YCbCrSubSampling"].overwrite((2, 2))
    with pytest.raises(InputError, match="kind of TIFF is not supported"):
        images.read_colour(tmp_path / "a.tif")
