"""Input that gives a result, but perhaps not the one that the user means."""
import numpy as np

import shapes
from support import Case, axes, cells, noise, var


class Warnings(Case):
    def test_a_given_grid_that_contradicts_the_file_is_pointed_out(self):
        lon, lat = np.arange(12) * 30.0, np.arange(6) * 30.0 - 75
        for order, warns in (1, False), (-1, True):
            source = self.write(axes(lon, lat[::order]), f=var("lat lon", noise(6, 12)))
            messages = self.regrid(source, "r4x2", "--from", "r12x6").messages
            self.assertEqual("flipped or shifted" in messages, warns)

    def test_cells_that_overlap_are_pointed_out(self):
        described = cells(shapes.cube_mesh().grid)
        self.assertNotIn("overlap", self.regrid(
            self.write(described, f=var("cell", noise(128))), "r36x18").messages)

        for name in "lon", "lon_bnds":
            described[name].values[70] += 10
        self.assertIn("overlap", self.regrid(
            self.write(described, f=var("cell", noise(128))), "r36x18").messages)

    def test_areas_that_are_regridded_are_pointed_out(self):
        source = self.write(axes(*shapes.regular_axes(12, 6)),
                            a=var("lat lon", noise(6, 12), standard_name="cell_area"))
        self.assertIn("areas of the old cells",
                      self.regrid(source, "r4x2", "--method", "conservative").messages)

    def test_a_result_that_equals_the_fill_value_is_not_lost(self):
        signs = np.tile([1.0, -1.0], (6, 6))
        source = self.write(axes(np.arange(12) * 30.0 - 165, np.arange(6) * 30.0 - 75),
                            f=var("lat lon", signs, _FillValue=0.0))
        self.assert_close(self.regrid(source, "global_60")["f"], 0, 1e-15)

    def test_lost_coordinates_are_pointed_out(self):
        source = self.write(axes(*shapes.regular_axes(12, 6)),
                            f=var("lat lon", noise(6, 12), coordinates="lons lats"))
        self.assertIn("coordinate lons", self.regrid(source, "r4x2").messages)
