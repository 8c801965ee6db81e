"""Writing small files, running the program on them, and reading what it wrote."""
import itertools
import os
import unittest
from collections import namedtuple

import netCDF4
import numpy as np

from launcher import InFolder, mpi_job, on_ranks, run

EKMAN = os.path.abspath(os.environ["EKMAN"])
METHODS = ("conservative", "conservative2", "bilinear", "bicubic", "nearest", "idw", "dominant")

needs_proj = unittest.skipIf(os.environ.get("EKMAN_HAS_PROJ") == "0", "built without PROJ")

Variable = namedtuple("Variable", "dimensions values attributes storage")


def var(dimensions, values, storage=None, **attributes):
    """A variable to write. Its values are stored as they are, neither packed nor masked."""
    return Variable(dimensions.split(), np.asarray(values), attributes, storage or {})


def centres(dimensions, lon, lat):
    """CF coordinates without bounds: two axes, or a pair for each cell."""
    names = dimensions if isinstance(dimensions, tuple) else (dimensions, dimensions)
    return {"lon": var(names[0], lon, units="degrees_east"),
            "lat": var(names[1], lat, units="degrees_north")}


def axes(lon, lat):
    return centres(("lon", "lat"), lon, lat)


def cells(grid, dimensions=None):
    """CF coordinates with corners: the clean form with which other conventions are compared."""
    dimensions = dimensions or {1: "cell", 2: "y x"}[grid.lon.ndim]
    return {"lon": var(dimensions, grid.lon, units="degrees_east", bounds="lon_bnds"),
            "lat": var(dimensions, grid.lat, units="degrees_north", bounds="lat_bnds"),
            "lon_bnds": var(dimensions + " nv", grid.corner_lon),
            "lat_bnds": var(dimensions + " nv", grid.corner_lat)}


def noise(*shape, seed=1):
    return np.random.default_rng(seed).uniform(1, 2, shape)


def _store(dataset, path, variable, unlimited):
    folder, _, name = path.rpartition("/")
    group = dataset.createGroup(folder) if folder else dataset
    for dimension, length in zip(variable.dimensions, variable.values.shape):
        if dimension not in group.dimensions and dimension not in dataset.dimensions:
            group.createDimension(dimension, None if dimension.lower() == unlimited else length)
    attributes = dict(variable.attributes)
    kind = str if variable.values.dtype == object else variable.values.dtype
    stored = group.createVariable(name, kind, variable.dimensions,
                                  fill_value=attributes.pop("_FillValue", None), **variable.storage)
    stored.set_auto_maskandscale(False)
    stored.setncatts(attributes)
    if variable.values.size > 0:
        stored[...] = variable.values


class Output:
    """A file that the program wrote. Indexing gives doubles, with NaN for what is missing."""

    def __init__(self, path, messages):
        self.path = path
        self.messages = messages
        self.file = netCDF4.Dataset(path)

    def __getitem__(self, name):
        return np.ma.filled(self.file[name][...].astype(float), np.nan)

    def __contains__(self, name):
        return name in self.file.variables

    def places(self):
        """The longitude and the latitude of each cell."""
        on_axes = self.file["lon"].dimensions != self.file["lat"].dimensions
        return np.meshgrid(self["lon"], self["lat"]) if on_axes else (self["lon"], self["lat"])


class Case(InFolder):
    """A test of the program `ekman`."""

    def setUp(self):
        super().setUp()
        self._numbers = itertools.count()

    def new_path(self, suffix=".nc"):
        return self.folder / f"file{next(self._numbers)}{suffix}"

    def write(self, *parts, attributes=None, format="NETCDF4", unlimited="time", **variables):
        """Writes dictionaries of variables to a new file, and returns its path."""
        path = self.new_path()
        merged = {name: one for part in (*parts, variables) for name, one in part.items()}
        with netCDF4.Dataset(path, "w", format=format) as dataset:
            dataset.setncatts(attributes or {})
            for name, variable in merged.items():
                _store(dataset, name, variable, unlimited)
        return path

    def write_text(self, text):
        path = self.new_path(".txt")
        path.write_bytes(text.encode())
        return path

    def launch(self, *arguments, ranks=None, prefix=(), **options):
        command = (*prefix, EKMAN, *arguments)
        if ranks is not None:
            command = mpi_job(on_ranks(ranks, *command))
        return run(command, self.folder, **options)

    def produce(self, *arguments, **options):
        path = self.new_path()
        done = self.launch(*arguments, "-o", path, **options)
        self.assertEqual(done.returncode, 0, done.stderr)
        output = Output(path, done.stdout + done.stderr)
        self.addCleanup(output.file.close)
        return output

    def regrid(self, source, target, *arguments, **options):
        return self.produce("regrid", source, "--to", target, *arguments, **options)

    def weights(self, source, target, *arguments, **options):
        return self.produce("weights", "--from", source, "--to", target, *arguments, **options)

    def geometry(self, grid, *arguments):
        """A grid as the program understands it, in xc_a, yc_a, xv_a, yv_a, area_a and mask_a."""
        return self.weights(grid, grid, "--method", "nearest", *arguments)

    def assert_fails(self, arguments, pattern, status=1, **options):
        """The program says one thing, and leaves the folder as it was."""
        before = set(self.folder.iterdir())
        done = self.launch(*arguments, "--quiet", **options)
        self.assertEqual(done.returncode, status, done.stderr)
        lines = [line for line in done.stderr.splitlines()
                 if line.startswith("ekman") or "ranks" not in options]
        self.assertEqual(len(lines), 1, done.stderr)
        self.assertRegex(lines[0], f"^ekman: .*({pattern})")
        self.assertEqual(set(self.folder.iterdir()), before)

    def assert_refused(self, source, target, *arguments, saying, **options):
        self.assert_fails(("regrid", source, "--to", target, *arguments, "-o", "out.nc"), saying,
                          **options)

    def assert_close(self, actual, expected, tolerance=1e-10):
        """Also that the same values are missing, and that not all are."""
        self.assertTrue(np.isfinite(actual).any())
        np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)

    def assert_same_places(self, actual, expected, tolerance=1e-9):
        """Compares two pairs of longitudes and latitudes, in degrees along the ground."""
        (lon, lat), (true_lon, true_lat) = (map(np.ravel, pair) for pair in (actual, expected))
        self.assert_close(lat, true_lat, tolerance)
        self.assert_close(((lon - true_lon + 180) % 360 - 180) * np.cos(np.radians(lat)), 0,
                          tolerance)

    def assert_like_clean(self, source, grid, values, *arguments, name="f", tolerance=1e-9):
        """A field regrids as it does from a plain CF file of those cells and values."""
        described = cells(grid)
        clean = self.write(described, f=var(" ".join(described["lon"].dimensions), values))
        actual = np.squeeze(self.regrid(source, "r24x12", *arguments)[name])
        self.assert_close(actual, self.regrid(clean, "r24x12")["f"], tolerance)
