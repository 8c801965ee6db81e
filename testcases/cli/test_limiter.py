"""The limiter of conservative2 and bicubic: bounds, conservation and accuracy."""
import numpy as np

import shapes
from support import Case, axes, cells, noise, var

METHODS = ("conservative2", "bicubic")
LON, LAT = np.meshgrid(np.arange(3.0, 360, 6), np.arange(-87.0, 90, 6))
LAND = np.sin(np.radians(5 * LON)) * np.cos(np.radians(7 * LAT)) > 0.5
TARGET = "r100x47"


def hills(lon, lat):
    return 280 + 9 * np.cos(np.radians(lat)) ** 3 * np.sin(np.radians(3 * lon + 20))


class Limiter(Case):
    def source(self, **fields):
        return self.write(axes(LON[0], LAT[:, 0]),
                          **{name: var("lat lon", values) for name, values in fields.items()})

    def assert_within(self, values, lowest, highest):
        self.assertGreaterEqual(np.nanmin(values), lowest)
        self.assertLessEqual(np.nanmax(values), highest)

    def test_a_field_of_two_values_stays_between_them(self):
        masks = {"step": LON + 2 * LAT > 150, "band": abs(LAT - 30) < 6,
                 "block": (abs(LAT) < 6) & (abs(LON - 60) < 6), "specks": noise(*LON.shape) > 1.5}
        fields = {name: np.where(inside, 17.3, -1.8) for name, inside in masks.items()}
        fields["coasts"] = np.where(LAND, np.nan, fields["specks"])
        source = self.source(**fields)
        for method in METHODS:
            limited = self.regrid(source, TARGET, "--method", method)
            linear = self.regrid(source, TARGET, "--method", method, "--no-limit")
            for name in fields:
                with self.subTest(method=method, field=name):
                    self.assert_within(limited[name], -1.8, 17.3)
                    self.assertGreater(np.nanmax(linear[name]), 18)

    def test_smooth_fields_keep_their_sign_and_fractions_stay_in_range(self):
        """The waves are sampled beside their crests and troughs, and scaled to fill the range."""
        waves = hills(LON, LAT)
        unit = np.where(LAND, np.nan, waves - waves[~LAND].min()) / np.ptp(waves[~LAND])
        ranges = {"part": (0, 1), "percent": (0, 100), "loss": (-np.inf, 0)}
        source = self.source(part=unit, percent=(100 * unit).astype("f4"), loss=-unit)
        limited = self.regrid(source, TARGET, "--method", "conservative2")
        linear = self.regrid(source, TARGET, "--method", "conservative2", "--no-limit")
        for name, (lowest, highest) in ranges.items():
            self.assert_within(limited[name], lowest, highest)
            self.assertGreater(np.nanmax(linear[name]), highest)

    def test_the_integral_of_a_rough_field_is_kept(self):
        grid = shapes.cube_mesh(6).grid
        values = np.maximum(noise(grid.lon.size) - 1.5, 0)
        source = self.write(cells(grid), f=var("cell", values))
        found = self.regrid(source, "r60x30", "--method", "conservative2")["f"]
        areas = self.geometry(source)["area_a"]
        self.assert_within(found, 0, 1)
        self.assertAlmostEqual(np.average(found, weights=np.cos(np.radians(LAT))),
                               np.average(values, weights=areas), delta=1e-14)

    def test_smooth_peaks_and_coasts_keep_their_accuracy(self):
        source = self.source(open=hills(LON, LAT),
                             coasts=np.where(abs(LAT) > 42, np.nan, 280 + LAT / 7))
        for method in METHODS:
            limited = self.regrid(source, "r180x90", "--method", method)
            linear = self.regrid(source, "r180x90", "--method", method, "--no-limit")
            exact = hills(*limited.places())
            self.assertLess(np.std(limited["open"] - exact), 1.05 * np.std(linear["open"] - exact))
            self.assertGreater(limited["open"].max(), hills(LON, LAT).max())
            self.assert_close(limited["coasts"], linear["coasts"])

    def test_saved_weights_and_more_ranks_give_the_same_bits(self):
        source = self.source(f=np.where(LAND, np.nan, np.maximum(hills(LON, LAT), 283)))
        for method in METHODS:
            saved = self.weights(source, "c9", "--method", method).path
            np.testing.assert_array_equal(
                self.regrid(source, "c9", "--weights", saved, ranks=3)["f"],
                self.regrid(source, "c9", "--method", method)["f"])

    def test_a_vector_is_not_limited(self):
        source = self.source(u=10.0 * (LAT > 20), v=-4.0 * (LON > 100))
        arguments = (source, TARGET, "--method", "conservative2", "--vector", "u,v:earth")
        np.testing.assert_array_equal(self.regrid(*arguments)["u"],
                                      self.regrid(*arguments, "--no-limit")["u"])
