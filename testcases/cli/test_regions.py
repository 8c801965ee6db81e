"""A small target reads only a part of a large source, and gets the bits that the whole gives."""
import re

import netCDF4
import numpy as np

from support import METHODS, Case, axes, centres, needs_proj, noise, var

LON = np.arange(1080) / 3
LAT = (np.arange(540) + 0.5) / 3 - 90
VALUES = noise(2, LAT.size, LON.size).astype("f4")
DEFLATED = {"zlib": True, "complevel": 1, "chunksizes": (1, 100, 70)}


def box(west, east, south, north):
    return axes(np.linspace(west, east, 9), np.linspace(south, north, 7))


class Regions(Case):
    def source(self, lon=LON, lat=LAT, values=VALUES, dimensions="time lat lon", storage=None,
               **options):
        return self.write(axes(lon, lat), f=var(dimensions, values, storage), **options)

    def assert_as_from_whole(self, source, target, methods=("conservative",), **options):
        """With --fill the whole source is read, and it changes nothing where there is no gap."""
        for method in methods:
            with self.subTest(method=method):
                part = self.regrid(source, target, "--method", method, **options)
                whole = self.regrid(source, target, "--method", method, "--fill", "nearest")
                self.assertLess(int(re.search(r"only the (\d+) near", part.messages)[1]), 70000)
                self.assertNotIn("near the target", whole.messages)
                np.testing.assert_array_equal(part["f"], whole["f"])

    def test_every_method_across_the_seam(self):
        self.assert_as_from_whole(self.source(storage=DEFLATED), self.write(box(-7, 5, 40, 51)),
                                  METHODS)

    def test_at_a_pole_with_descending_latitudes_on_three_ranks(self):
        self.assert_as_from_whole(self.source(lat=LAT[::-1]), self.write(box(20, 40, 84, 90)),
                                  ("bicubic",), ranks=3)

    def test_longitude_first_with_a_repeated_column(self):
        values = np.concatenate([VALUES, VALUES[..., :1]], 2).transpose(0, 2, 1).copy()
        values[:, 0] = np.nan
        source = self.source(np.arange(1081) / 3 - 180, LAT, values, "time lon lat",
                             format="NETCDF3_64BIT")
        self.assert_as_from_whole(source, self.write(box(175, 186, -20, -10)))

    def test_cells_of_a_mesh_around_a_pole(self):
        target = self.write_text("gridtype = projection\nxsize = 8\nysize = 8\n"
                                 "xfirst = -7\nxinc = 2\nyfirst = -7\nyinc = 2\n"
                                 "xunits = degrees\nyunits = degrees\n"
                                 "grid_mapping_name = rotated_latitude_longitude\n"
                                 "grid_north_pole_longitude = 10\ngrid_north_pole_latitude = -3\n")
        self.assert_as_from_whole(self.source(), target)

    def test_stations_all_over_the_globe_on_two_ranks(self):
        lon, lat = np.random.default_rng(3).uniform(-1, 1, (2, 25)) * [[180], [85]]
        lat[0] = -90
        self.assert_as_from_whole(self.source(storage=DEFLATED),
                                  self.write(centres("station", lon, lat)), ("idw",),
                                  ranks=2)

    def test_amounts_per_cell_get_whole_cells_although_the_method_interpolates(self):
        source = self.write(axes(LON, LAT), f=var("lat lon", VALUES[0], cell_methods="area: sum"))
        found = self.regrid(source, self.write(axes(np.array([30, 50]) - 1 / 6, [10.0, 30])),
                            "--method", "bilinear")
        self.assertIn("near the target", found.messages)
        sums = VALUES[0, 270:390, 60:180].reshape(2, 60, 2, 60).sum((1, 3), float)
        self.assert_close(found["f"], sums, 0.01)

    def map_source(self, x, y, units, **mapping):
        return self.write(x=var("x", x, units=units), y=var("y", y, units=units),
                          crs=var("", 0, **mapping),
                          f=var("y x", noise(y.size, x.size), grid_mapping="crs"))

    def test_a_source_about_a_rotated_pole_on_two_ranks(self):
        source = self.map_source(np.arange(-400, 400) / 10, np.arange(-330, 330) / 10, "degrees",
                                 grid_mapping_name="rotated_latitude_longitude",
                                 grid_north_pole_longitude=-162.0, grid_north_pole_latitude=39.25)
        self.assert_as_from_whole(source, self.write(box(-3, 2, 44, 48)), ranks=2)

    @needs_proj
    def test_a_polar_map_of_ten_billion_cells(self):
        axis = (np.arange(100000) - 49999.5) * 50
        source = self.write(x=var("x", axis, units="m"), y=var("y", axis[::-1], units="m"),
                            crs=var("", 0, grid_mapping_name="lambert_azimuthal_equal_area",
                                    longitude_of_projection_origin=0.0, earth_radius=6371e3,
                                    latitude_of_projection_origin=90.0))
        with netCDF4.Dataset(source, "a") as dataset:
            distance = dataset.createVariable("f", "f8", ("y", "x"), chunksizes=(100, 100))
            distance.grid_mapping = "crs"
            distance[49900:50100, 89900:90100] = np.tile(axis[89900:90100], (200, 1))
        lon, lat = np.array([89.99, 90.02]), np.array([71.93, 71.94])
        found = self.regrid(source, self.write(centres("station", lon, lat)))
        radius = 2 * 6371e3 * np.sin(np.radians(90 - lat) / 2)
        self.assert_close(found["f"], radius * np.sin(np.radians(lon)), 0.01)

    def test_a_source_of_more_than_two_to_the_31_cells(self):
        lon, lat = (np.arange(86400) + 0.5) / 240 - 180, (np.arange(43200) + 0.5) / 240 - 90
        source = self.write(axes(lon, lat))
        heights = np.random.default_rng(2).integers(0, 9000, (240, 480), "i2")
        with netCDF4.Dataset(source, "a") as dataset:
            relief = dataset.createVariable("f", "i2", ("lat", "lon"), zlib=True,
                                            chunksizes=(200, 200))
            relief[36000:36240, -240:], relief[36000:36240, :240] = np.hsplit(heights, 2)
        target = self.write(axes(179.25 + np.arange(4) / 2, np.array([60.25, 60.75])))

        areas = np.cos(np.radians(lat[36000:36240])).reshape(2, 120, 1, 1)
        means = (heights.reshape(2, 120, 4, 120) * areas).sum((1, 3)) / areas.sum((1, 3)) / 120
        self.assert_close(self.regrid(source, target)["f"], means, 1e-3)
