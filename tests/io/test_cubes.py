"""ENVI and TIFF images. `spectral` writes the ENVI files, so that the layouts are checked."""

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image
from spectral.io import envi

from qdca_core.errors import InputError, TooLargeError
from qdca_core.io import read

CUBE = np.arange(1, 211, dtype=np.int16).reshape(6, 7, 5)
PIXELS = CUBE.reshape(-1, 5)


@pytest.fixture
def scene(tmp_path):
    def save(cube=CUBE, interleave="bil", byteorder=0, edit=("", ""), **fields):
        header = tmp_path / "scene.hdr"
        metadata = {name.replace("_", " "): value for name, value in fields.items()}
        envi.save_image(
            str(header), cube, interleave=interleave, byteorder=byteorder, metadata=metadata
        )
        header.write_text(header.read_text().replace(*edit))
        return header

    return save


@pytest.mark.parametrize("byteorder", [0, 1])
@pytest.mark.parametrize("interleave", ["bip", "bil", "bsq"])
def test_interleave_and_byte_order(scene, interleave, byteorder):
    header = scene(CUBE, interleave, byteorder)
    for path in (header, header.with_suffix(".img")):
        found = read(path)
        assert_array_equal(found.values, PIXELS)
        assert (found.label(9), found.usable, found.values.itemsize) == ((1, 2), None, 2)
        assert isinstance(found.values, np.memmap) == (interleave != "bil")


def test_header_offset_and_capitals(scene):
    header = scene(edit=("header offset = 0", "Header Offset = 16"))
    data = header.with_suffix(".img")
    data.write_bytes(bytes(16) + data.read_bytes())
    assert_array_equal(read(header).values, PIXELS)


@pytest.mark.parametrize("interleave", ["bip", "bil", "bsq"])
@pytest.mark.parametrize("good", [[1, 1, 0, 1, 1], [0, 1, 1, 1, 0]])
def test_bad_bands_are_left_out(scene, interleave, good):
    found = read(scene(CUBE, interleave, bbl=good, wavelength=[40, 50, 60, 70, 80]))
    bands = np.flatnonzero(good)
    assert_array_equal(found.values, PIXELS[:, bands])
    assert_array_equal(found.bands, bands)
    assert found.column_labels == [str(40 + 10 * band) for band in bands]


@pytest.mark.parametrize(
    ("fill", "declared"),
    [(-9999, "-9999"), (np.nan, "NaN"), (np.nan, ""), (np.finfo("f4").min, "-3.40282e+38")],
)
def test_no_data_pixels_and_bands(scene, fill, declared, monkeypatch):
    monkeypatch.setattr("qdca_core.io.cubes._BLOCK_VALUES", 70)
    cube = CUBE.astype(np.float32)
    cube[0, 1] = cube[4, 2, 0] = cube[:, :, 3] = fill
    found = read(scene(cube, data_ignore_value=declared))
    assert [found.label(row) for row in np.flatnonzero(~found.usable)] == [(0, 1), (4, 2)]
    assert_array_equal(found.values[found.usable], PIXELS[found.usable][:, [0, 1, 2, 4]])


def test_zero_as_no_data_spares_pixels_with_one_dark_band(scene):
    cube = CUBE.copy()
    cube[0, 1] = cube[4, 2, 0] = 0
    assert np.flatnonzero(~read(scene(cube, data_ignore_value=0)).usable).tolist() == [1]


def test_a_header_as_gdal_reads_it(scene):
    header = scene(wavelength=[1, 2, 3, 4, 5])
    more = "wavelength units = µm\ndata_ignore_value = 7\n; bbl = {0}\nmap info = {UTM, 1,\n 1}\n"
    header.write_bytes(header.read_bytes() + more.encode("latin-1"))
    found = read(header)
    assert (found.wavelength_unit, np.flatnonzero(~found.usable).tolist()) == ("µm", [1])
    assert found.georeference.envi_fields == {"map info": "{UTM, 1,\n 1}"}


def test_spectral_library(tmp_path):
    fields = {"spectra names": ["oak", "ash"], "wavelength": [4, 5, 6, 7, 8]}
    envi.SpectralLibrary(PIXELS[:2], fields).save(str(tmp_path / "trees"))
    found = read(tmp_path / "trees.sli")
    assert_array_equal(found.values, PIXELS[:2])
    assert (found.label(1), found.column_labels[0]) == ("ash", "4.0")


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (("lines = 6", "lines = 6000000000"), "truncated or its header is wrong"),
        (("data type = 2", "data type = 1"), "does not match"),
        (("data type = 2", "data type = 99"), "'data type' is '99'"),
        (("= bil", "= tif"), "'interleave' is 'tif'"),
        (("bands = 5", ""), "'bands'.*missing"),
        (("bands = 5", "bands = 5\nbbl = {1, 0}"), "bad-band list"),
        (("bands = 5", "bands = 5\nbbl = {0, 0, 0, 0, 0}"), "every band"),
        (("bands = 5", "bands = 5\nfile compression = 1"), "compression"),
        (("bands = 5", "bands = 5\nwavelength = {4,"), "never closed"),
        (("ENVI\n", "NROWS 6\n"), "starts with 'ENVI'"),
    ],
)
def test_a_wrong_header_names_the_field(scene, edit, cause):
    with pytest.raises(InputError, match=cause):
        read(scene(edit=edit))


def test_a_header_without_its_data(scene):
    header = scene()
    header.with_suffix(".img").unlink()
    with pytest.raises(InputError, match="no data file"):
        read(header)


@pytest.mark.parametrize(
    "options",
    [
        {"planarconfig": "contig"},
        {"planarconfig": "contig", "byteorder": ">"},
        {"planarconfig": "contig", "compression": "zlib", "tile": (16, 16)},
        {"planarconfig": "separate"},
        {"metadata": {"axes": "CYX"}},
        {"metadata": None},
        {"imagej": True},
    ],
    ids=str,
)
def test_tiff_layouts(tmp_path, options):
    stored = CUBE if options.get("planarconfig") == "contig" else CUBE.transpose(2, 0, 1)
    tifffile.imwrite(tmp_path / "x.tif", stored, photometric="minisblack", **options)
    found = read(tmp_path / "x.tif")
    assert_array_equal(found.image(found.values), CUBE)


@pytest.mark.parametrize(("axis", "stored"), [("first", CUBE.transpose(2, 0, 1)), ("last", CUBE)])
def test_a_bare_array_has_its_bands_where_the_user_says(tmp_path, axis, stored):
    tifffile.imwrite(tmp_path / "x.tif", stored)
    np.save(tmp_path / "x.npy", stored.copy())
    np.savez(tmp_path / "x.npz", stored)
    with pytest.raises(InputError, match="--band-axis first or --band-axis last"):
        read(tmp_path / "x.tif")
    for name in ("x.tif", "x.npy", "x.npz"):
        found = read(tmp_path / name, band_axis=axis)
        assert_array_equal(found.image(found.values), CUBE)
    assert isinstance(read(tmp_path / "x.npy", band_axis=axis).values, np.memmap)


def test_tiff_written_band_by_band(tmp_path):
    for band in CUBE.transpose(2, 0, 1):
        tifffile.imwrite(tmp_path / "x.tif", band, append=True)
    assert_array_equal(read(tmp_path / "x.tif").values, PIXELS)


def test_geotiff_no_data(tmp_path):
    no_data = [(42113, "s", 0, "7", True)]
    tifffile.imwrite(tmp_path / "x.tif", CUBE, planarconfig="contig", extratags=no_data)
    assert np.flatnonzero(~read(tmp_path / "x.tif").usable).tolist() == [1]


def test_an_alpha_band_masks_pixels_unless_it_holds_measurements(tmp_path):
    cube = CUBE[:, :, :4].astype(np.uint8)
    tifffile.imwrite(tmp_path / "x.tif", cube, photometric="rgb")
    assert_array_equal(read(tmp_path / "x.tif").values, PIXELS[:, :4])
    cube[:, :, 3] = 255
    cube[1, 0, 3] = 0
    tifffile.imwrite(tmp_path / "x.tif", cube, photometric="rgb")
    found = read(tmp_path / "x.tif")
    assert_array_equal(found.values, PIXELS[:, :3])
    assert np.flatnonzero(~found.usable).tolist() == [7]


def test_compressed_pages(tmp_path):
    first, *more = map(Image.fromarray, CUBE.transpose(2, 0, 1).astype(np.uint8))
    first.save(tmp_path / "x.tif", compression="tiff_lzw", save_all=True, append_images=more)
    assert_array_equal(read(tmp_path / "x.tif").values, PIXELS)


def test_a_tiff_stack_that_lost_its_last_pages(tmp_path):
    path = tmp_path / "x.tif"
    tifffile.imwrite(path, CUBE, photometric="minisblack", metadata=None, compression="zlib")
    with tifffile.TiffFile(path) as file:
        cut = file.pages[4].offset
    path.write_bytes(path.read_bytes()[:cut])
    with pytest.raises(InputError, match="truncated"):
        read(path)


def test_a_tiff_that_claims_a_huge_image(tmp_path):
    path = tmp_path / "x.tif"
    tifffile.imwrite(path, CUBE, planarconfig="contig", compression="zlib", metadata=None)
    with tifffile.TiffFile(path, mode="r+") as file:
        for tag in ("ImageWidth", "ImageLength", "RowsPerStrip"):
            file.pages[0].tags[tag].overwrite(10**7, dtype="I")
    with pytest.raises(TooLargeError):
        read(path)
