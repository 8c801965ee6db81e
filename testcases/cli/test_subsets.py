"""Files as they are after users have cut, flipped or rounded them."""
import numpy as np

import shapes
from support import Case, axes, cells, noise, var


class Subsets(Case):
    def test_bicubic_stays_accurate_on_rows_that_just_miss_the_poles(self):
        for miss in 1e-13, 1e-5, 0.1:
            lon, lat = np.arange(0, 360, 10.0), np.linspace(miss - 90, 90 - miss, 19)
            source = self.write(axes(lon, lat), f=var("lat lon", noise(19, 36)))
            self.assert_close(self.regrid(source, "r72x90", "--method", "bicubic")["f"], 1.5, 0.8)

    def test_two_ranges_of_longitude_leave_both_gaps_empty(self):
        lon = np.concatenate([np.arange(5, 60, 10.0), np.arange(185, 240, 10.0)])
        source = self.write(axes(lon, np.arange(-85, 90, 10.0)), f=var("lat lon", noise(18, 12)))
        out = self.regrid(source, "global_10")
        np.testing.assert_array_equal(np.isfinite(out["f"]).all(0), np.isin(out["lon"] % 360, lon))

    def test_one_row_reaches_no_further_than_its_spacing(self):
        source = self.write(axes(np.arange(0, 360, 2.0), [1.0]), f=var("lat lon", noise(1, 180)))
        out = self.regrid(source, "r360x180", "--method", "nearest")
        np.testing.assert_array_equal(np.isfinite(out["f"]).any(1), np.abs(out["lat"] - 1) < 3)

    def test_corners_that_were_not_flipped_with_the_centres_are_all_inferred(self):
        described = cells(shapes.region())
        bare = {name: var("y x", described[name].values[::-1], units=f"degrees_{way}")
                for name, way in (("lon", "east"), ("lat", "north"))}
        stale = {name + "_bnds": described[name + "_bnds"] for name in bare}
        self.assert_close(self.geometry(self.write(bare, stale))["area_a"],
                          self.geometry(self.write(bare))["area_a"], 1e-15)
