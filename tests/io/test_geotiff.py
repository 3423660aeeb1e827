"""GeoTIFF files as GDAL writes them."""

import numpy as np
import pytest
import rasterio
from numpy.testing import assert_array_equal
from rasterio.control import GroundControlPoint

from qdca_core.errors import InputError
from qdca_core.io import read
from tests.io.saved import kept

CUBE = np.random.default_rng(0).integers(1, 250, (20, 36, 5)).astype(np.float32)
PIXELS = CUBE.reshape(-1, 5)
PLACE = {"crs": "EPSG:32633", "transform": rasterio.Affine(30, 0, 5e5, 0, -30, 4e6)}
TILED = {"tiled": True, "blockxsize": 16, "blockysize": 16}


@pytest.fixture
def geotiff(tmp_path):
    def save(cube=CUBE, edit=lambda raster: None, place=PLACE, **options):
        lines, samples, bands = cube.shape
        options = {"dtype": cube.dtype, "driver": "GTiff"} | place | options
        path = tmp_path / "x.tif"
        with rasterio.open(
            path, "w", height=lines, width=samples, count=bands, **options
        ) as raster:
            raster.write(cube.transpose(2, 0, 1))
            edit(raster)
        return path

    return save


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"interleave": "band"},
        {"compress": "lzw", "predictor": 3},
        {"compress": "zstd", "interleave": "band", **TILED},
        {"driver": "COG"},
        {"bigtiff": "yes", "endianness": "big"},
    ],
    ids=str,
)
def test_pixels_and_their_place(geotiff, options):
    found = read(geotiff(**options))
    assert_array_equal(found.values, PIXELS)
    assert isinstance(found.values, np.memmap) == ({"compress", "driver"}.isdisjoint(options))
    assert found.georeference.transform == (30, 0, 5e5, 0, -30, 4e6)
    assert rasterio.CRS.from_wkt(found.georeference.crs).to_epsg() == 32633


def test_overviews_and_control_points(geotiff):
    place = {"crs": "EPSG:4326", "gcps": [GroundControlPoint(1, 2, 10, 50)]}
    found = read(geotiff(edit=lambda raster: raster.build_overviews([2, 4]), place=place))
    assert_array_equal(found.values, PIXELS)
    assert found.georeference.control_points == ((1, 2, 10, 50, 0),)


@pytest.mark.parametrize("internal", [True, False])
@pytest.mark.parametrize("bands", [1, 5])
def test_a_mask_inside_the_file_or_beside_it(geotiff, internal, bands):
    valid = np.ones((20, 36), bool)
    valid[0] = False
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=internal):
        path = geotiff(CUBE[:, :, :bands], lambda raster: raster.write_mask(valid))
    assert_array_equal(kept(read(path)), CUBE[1:, :, 0] if bands == 1 else PIXELS[36:])


@pytest.mark.parametrize("no_data", [-3.4028235e38, -9999.9, np.nan])
@pytest.mark.parametrize("bands", [1, 5])
def test_no_data_in_tiles_that_were_never_written(geotiff, no_data, bands):
    cube, no_data = CUBE[:, :, :bands].copy(), float(np.float32(no_data))
    cube[:16] = no_data
    found = read(geotiff(cube, nodata=no_data, sparse_ok=True, **TILED))
    assert_array_equal(kept(found), cube[16:].reshape(-1, 36 if bands == 1 else 5))


def tag_bands(raster):
    for band in range(5):
        tags = {"wavelength": 400 + band, "wavelength_units": "nm", "bbl": int(band != 2)}
        raster.update_tags(band + 1, **tags)


def tag_file(raster):
    raster.update_tags(wavelength="{400, 401, 402, 403, 404}", bbl="{1, 1, 0, 1, 1}")
    raster.update_tags(wavelength_units="nm")


def describe(raster):
    raster.descriptions = [f"Band {band} ({400 + band} nm)" for band in range(5)]
    raster.update_tags(3, BBL=0)


@pytest.mark.parametrize("edit", [tag_bands, tag_file, describe])
def test_wavelengths_and_bad_bands(geotiff, edit):
    found = read(geotiff(edit=edit))
    assert_array_equal(found.values, PIXELS[:, [0, 1, 3, 4]])
    assert (found.wavelengths.tolist(), found.wavelength_unit) == ([400, 401, 403, 404], "nm")
    assert found.notes == ("Left out band '402': marked as bad in the file.",)


def test_bands_that_are_mostly_empty_cost_no_pixels(geotiff):
    cube = CUBE.copy()
    cube[0] = cube[5:, :, 1] = -1
    found = read(path := geotiff(cube, nodata=-1))
    assert_array_equal(kept(found), PIXELS[36:, [0, 2, 3, 4]])
    assert_array_equal(kept(read(path, columns="all")), PIXELS[36:180])
    cube[5:, :, :3] = -1
    with pytest.raises(InputError, match=r"--drop-columns @0,@1,@2 or .*--columns all"):
        read(path := geotiff(cube, nodata=-1))
    assert_array_equal(kept(read(path, drop_columns="@0,@1,@2")), PIXELS[36:, 3:])
