"""A TIFF of measurements keeps its values, going in and coming out. A photo stays a picture."""

import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image, ImageCms

from playground import PlaygroundError, Simulation
from playground.api import opening
from playground.media import images, tiff
from playground.workspace import feeding

TEXT = """format = 1
size = "8x8"
step = "u = 2 * u"
[inputs]
w = { kind = "array", shape = [10, 24] }
[fields]
u = "1e6 * noise()"
level = { start = 0, range = [-1, 1] }
z = "noise() + 1j * x"
c = "[x, y, 7]"
pairs = "[x + 1j, 1j * y]"
one = "[x]"
"""
COUNTS = np.arange(240).reshape(10, 24)
BYTES = COUNTS.astype("u1")
RGB = np.dstack([BYTES, BYTES // 2, ~BYTES])


@pytest.fixture
def start(tmp_path):
    (tmp_path / "loop.toml").write_text(TEXT)
    return lambda **options: opening.start(tmp_path / "loop.toml", "cpu", **options)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data.tif"


@pytest.mark.parametrize(
    ("values", "options"),
    [
        (BYTES, {}),
        (BYTES, {"imagej": True, "colormap": np.arange(768, dtype="u2").reshape(3, 256)}),
        (BYTES, {"ome": True}),
        ((COUNTS * 200).astype("u2"), {"metadata": None, "compression": "lzw", "predictor": True}),
        ((COUNTS * 17).astype("u2"), {"imagej": True, "byteorder": ">"}),
        ((COUNTS - 99).astype("i2"), {"compression": "deflate", "tile": (16, 16)}),
        ((COUNTS * -9999).astype("i4"), {"byteorder": ">", "compression": "packbits"}),
        ((COUNTS * 9999).astype("u4"), {"bigtiff": True}),
        ((COUNTS / 8).astype("f2"), {}),
        ((COUNTS * 1e-20 - 1e-19).astype("f4"), {"compression": "zstd", "predictor": True}),
        (COUNTS * 1e9 / 7, {"byteorder": ">"}),
    ],
)
def test_a_field_and_an_array_input_get_the_stored_values(start, path, values, options):
    tifffile.imwrite(path, values, **options)
    engine = start(pictures={"u": path, "c": path}, inputs={"w": path})
    for found in engine.field("u"), engine.field("c")[..., 2], engine.input("w"):
        np.testing.assert_array_equal(found, values.astype("f4"), strict=True)


def test_the_window_opens_it_with_its_size_and_says_which_page(start, path):
    tifffile.imwrite(path, np.stack([COUNTS + page for page in range(5)]).astype("f4"), imagej=True)
    engine = start()
    feed = feeding.picture(path, engine.settings, None, feeding.Originals())
    for command in feed.commands:
        engine.apply(command)
    np.testing.assert_array_equal(engine.field("u"), COUNTS)
    assert feed.remarks == ("data.tif holds 5 pages, and only the first is used",)


def test_another_size_resamples_it_and_keeps_its_scale(start, path, caplog):
    tifffile.imwrite(path, np.full((10, 24), -300.5, "f4"))
    assert (start(pictures={"u": path}, shape=(20, 48)).field("u") == -300.5).all()
    assert "resampled to fit 48x20" in caplog.text


PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
PHOTOS = {
    "grey": lambda path: Image.fromarray(BYTES).save(path),
    "palette": lambda path: Image.fromarray(RGB).convert("P").save(path),
    "transparent": lambda path: Image.fromarray(RGB).convert("LA").save(path),
    "bilevel": lambda path: Image.fromarray(BYTES > 99).save(path),
    "colour": lambda path: tifffile.imwrite(path, RGB),
    "deep": lambda path: tifffile.imwrite(path, RGB * np.uint16(257)),
    "profiled": lambda path: tifffile.imwrite(
        path, RGB / np.float32(255), photometric="rgb", iccprofile=PROFILE
    ),
}


@pytest.mark.parametrize("kind", PHOTOS)
def test_a_photo_is_a_picture(start, path, kind):
    PHOTOS[kind](path)
    engine = start(pictures={"u": path, "c": path})
    np.testing.assert_array_equal(engine.field("u"), images.fit(images.read_image(path), (8, 8)))
    np.testing.assert_array_equal(engine.field("c"), images.fit(images.read_colour(path), (8, 8)))


def test_levels_beyond_a_fields_range_are_a_picture_and_a_mask_within_it_is_not(start, path, caplog):
    tifffile.imwrite(path, np.full((10, 24), 65535, "u2"))
    assert (start(pictures={"level": path}).field("level") == 1).all()
    assert "beyond field 'level'" in caplog.text
    tifffile.imwrite(path, BYTES % 2)
    np.testing.assert_array_equal(start(pictures={"level": path}).field("level"), BYTES % 2)


@pytest.mark.parametrize(
    ("name", "shape"),
    [("u", (9, 12)), ("z", (9, 12, 2)), ("c", (9, 12, 3)), ("pairs", (9, 12, 4)), ("one", (9, 12))],
)
def test_a_field_is_written_in_float32_and_opens_again(start, path, name, shape):
    sim = Simulation.from_text(TEXT, (9, 12), seed=5, backend="cpu")
    sim.save(path, steps=2, view=None if name == "u" else name)
    stored, field = tifffile.imread(path), sim.fields[name]
    assert (stored.dtype, stored.shape, stored.tobytes()) == ("f4", shape, field.tobytes())
    np.testing.assert_array_equal(start(pictures={name: path}).field(name), field)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(arrays("f4", st.tuples(*[st.integers(1, 5)] * 3), elements=st.floats(-(2**127), 2**127, width=32)))
def test_any_shape_comes_back(tmp_path_factory, values):
    with (path := tmp_path_factory.mktemp("tiff") / "a.tif").open("wb") as file:
        tiff.write(file, values)
    np.testing.assert_array_equal(np.atleast_3d(tiff.read(path)), values, strict=True)


def test_mistakes_are_explained(start, path):
    sim = Simulation.from_text(TEXT, backend="cpu")
    with pytest.raises(PlaygroundError, match=r"values of one field \(u, level"):
        sim.save(path, steps=3, view="spectrum")
    assert sim.steps == 0 and not path.exists()
    tifffile.imwrite(path, np.where(COUNTS, COUNTS, np.nan))
    for shape in None, (8, 8):
        with pytest.raises(PlaygroundError, match="NaN"):
            start(pictures={"u": path}, shape=shape)
    path.write_bytes(path.read_bytes()[:900])
    for use in {"pictures": {"u": path}}, {"inputs": {"w": path}}:
        with pytest.raises(PlaygroundError, match="truncated or damaged"):
            start(**use)
