"""A model's own cells beat their copies in halos and folds, and a global grid tiles or says so."""
from pathlib import Path

import numpy as np

import shapes
from support import METHODS, Case, axes, cells, noise, var

RELEASED = Path(__file__).parent.parent / "released_files"
GLOBE = shapes.mapped(np.linspace(0, 360, 25), np.linspace(-90, 90, 19))
VALUES = noise(18, 24)


def wrapped(values, west, east):
    return values[:, np.arange(-west, values.shape[1] + east) % values.shape[1]]


def stale(values, west, east, value=0):
    return np.pad(values, ((0, 0), (west, east)), constant_values=value)


def globe_with_halo(west, east):
    return shapes.Grid(*(wrapped(part, west, east) for part in GLOBE))


def with_wrong_halo_corners():
    """The eastern halo has its neighbour's corners, and the western one has no area."""
    grid = globe_with_halo(1, 1)
    for corners in grid[2:]:
        corners[:, -1] = corners[:, 2]
        corners[:, 0] = corners[:, 0][:, [1, 1, 2, 2]]
    return grid


class Halos(Case):
    def field(self, grid, values):
        return self.write(cells(grid), f=var("y x", values))

    def assert_same_result(self, source, clean, *arguments, **options):
        self.assert_close(self.regrid(source, "r20x10", *arguments, **options)["f"],
                          self.regrid(clean, "r20x10", *arguments)["f"])

    def test_a_stale_halo_of_two_columns_changes_no_method(self):
        source = self.field(globe_with_halo(2, 2), stale(VALUES, 2, 2))
        clean = self.field(GLOBE, VALUES)
        for method in METHODS:
            with self.subTest(method):
                self.assert_same_result(source, clean, "--method", method)

    def test_a_stale_halo_on_axes_is_not_read(self):
        lon, lat = shapes.regular_axes(24, 18)
        clean = self.write(axes(lon, lat), f=var("lat lon", VALUES))
        for west, east, method in ((1, 1, "bicubic"), (3, 3, "conservative2"), (1, 0, "idw"),
                                   (0, 2, "bilinear"), (3, 1, "conservative")):
            with self.subTest(west=west, east=east):
                source = self.write(axes(15.0 * np.arange(-west, 24 + east), lat),
                                    f=var("lat lon", stale(VALUES, west, east, -7)))
                self.assert_same_result(source, clean, "--method", method)

    def test_the_zeros_of_an_unfilled_halo_do_not_fill_land(self):
        """The second level is 0 everywhere, and has some of its values only in the halo."""
        land = np.where(np.arange(18)[:, None] < 7, np.nan, VALUES)
        levels = np.stack([stale(land, 1, 1), stale(0 * VALUES, 1, 1)])
        levels[1, :, 1] = np.nan
        source = self.write(cells(globe_with_halo(1, 1)), f=var("level y x", levels))
        found = self.regrid(source, self.write(cells(GLOBE)), "--method", "nearest", ranks=3)
        self.assert_close(found["f"], [land, 0 * VALUES])

    def test_the_values_show_which_side_a_halo_is_on(self):
        """The levels have other constants, and the last is itself a constant. None fills land."""
        land = np.where(np.arange(18)[:, None] < 5, np.nan, VALUES)
        levels = land, VALUES, 0 * VALUES
        target = self.write(cells(GLOBE))
        for west, east, ranks in (0, 2, None), (3, 0, 3), (1, 0, None):
            with self.subTest(west=west, east=east):
                stored = [stale(one, west, east, value) for one, value in zip(levels, (-999, 0, 5))]
                source = self.write(cells(globe_with_halo(west, east)), f=var("level y x", stored))
                found = self.regrid(source, target, ranks=ranks)
                self.assert_close(found["f"], levels)
                self.assertNotIn("warning", found.messages)

    def test_the_values_show_the_side_on_axes_and_for_a_vector(self):
        lon, lat = shapes.regular_axes(24, 18)

        def regridded(lon, east):
            return self.regrid(self.write(
                axes(lon, lat),
                u=var("lat lon", stale(VALUES, 0, east), standard_name="eastward_wind"),
                v=var("lat lon", stale(-VALUES ** 2, 0, east), standard_name="northward_wind")),
                "r20x10")

        found, clean = regridded(15.0 * np.arange(-1, 25), 2), regridded(lon - 15, 0)
        for name in "uv":
            self.assert_close(found[name], clean[name])
        self.assertNotIn("warning", found.messages)

    def test_duplicates_that_differ_are_named_once(self):
        fresh = wrapped(VALUES, 1, 1)
        lagging = np.concatenate([fresh[:, :1] + 1, fresh[:, 1:]], 1)
        source = self.write(cells(globe_with_halo(1, 1)), old=var("level y x", [lagging] * 2),
                            rounded=var("y x", fresh + 1e-6 * noise(18, 26)))
        found = self.regrid(source, self.write(cells(GLOBE)), ranks=2)
        self.assert_close(found["old"], [VALUES] * 2)
        self.assertEqual(found.messages.count("warning"), 1)
        self.assertRegex(found.messages, "warning: old: .*different values.*row 0, column 24")

    def test_a_stale_fold_is_not_read_at_either_end_of_the_array(self):
        grid, values = shapes.tripolar(), noise(14, 24)
        folded = [wrapped(np.concatenate([part, part[:-3:-1, ::-1]]), 1, 1) for part in grid]
        stored = np.pad(values, ((0, 2), (1, 1)))
        for rows, ranks in (np.s_[:], None), (np.s_[::-1], 3):
            source = self.field(shapes.Grid(*(part[rows] for part in folded)), stored[rows])
            self.assert_same_result(source, self.field(grid, values), ranks=ranks)

    def test_a_fold_through_the_centres_of_a_row_is_not_read(self):
        """As on NEMO's T fold: the last row repeats the last but two, and half of the one between
        repeats its other half."""
        def mapping(x, y):
            w = 0.3 * np.exp(np.radians(90 - y) + 1j * np.radians(x))
            z = w + 0.09 / w
            return np.degrees(np.angle(z)), 90 - 2 * np.degrees(np.arctan(abs(z)))

        grid = shapes.mapped(np.arange(-7.5, 360, 15), np.arange(-15, 106, 10.0), mapping)
        values = np.ones(grid.lon.shape)
        values[-1] = values[-2, 13:] = 0
        source = self.field(shapes.Grid(*(wrapped(part, 1, 1) for part in grid)),
                            stale(values, 1, 1))
        found = self.regrid(source, "r36x18")["f"]
        self.assert_close(found[9:], 1)

    def test_a_halo_with_wrong_corners_leaves_no_gap(self):
        source = self.field(with_wrong_halo_corners(), stale(VALUES, 1, 1))
        self.assert_same_result(source, self.field(GLOBE, VALUES), "--normalize", "cell")

    def test_a_halo_with_wrong_corners_gets_the_values_of_the_own_cells(self):
        source = self.write(axes(*shapes.regular_axes(12, 6)), f=var("lat lon", noise(6, 12)))
        found = self.regrid(source, self.write(cells(with_wrong_halo_corners())), ranks=2)["f"]
        self.assert_close(found, wrapped(self.regrid(source, self.write(cells(GLOBE)))["f"], 1, 1))

    def test_released_weights_that_link_the_halo_still_serve(self):
        grid = shapes.mapped(np.linspace(0, 360, 9), np.linspace(-90, 90, 5))
        values = noise(4, 8)
        expected = self.regrid(self.field(grid, values), "r4x2")["f"]
        haloed = shapes.Grid(*(wrapped(part, 1, 1) for part in grid))
        for missing in np.s_[:0], np.s_[0], np.s_[-2]:
            stored = wrapped(values, 1, 1)
            stored[:, missing] = np.nan
            found = self.regrid(self.field(haloed, stored), "r4x2", "--weights",
                                RELEASED / "weights-version-1-halo.nc")
            self.assert_close(found["f"], expected)


class Tiling(Case):
    def messages(self, grid, *arguments, **options):
        dimensions = "y x" if grid.lon.ndim == 2 else "cell"
        source = self.write(cells(grid), f=var(dimensions, np.ones(grid.lon.shape)))
        return self.regrid(source, "r8x4", "--method", "nearest", *arguments, **options).messages

    def test_a_column_with_its_neighbours_corners_is_reported(self):
        grid = shapes.Grid(*(part.copy() for part in GLOBE))
        for corners in grid[2:]:
            corners[:, 9] = corners[:, 10]
        self.assertRegex(self.messages(grid, ranks=2),
                         "warning: .*a gap along column 9 and an overlap along column 10")

    def test_a_halo_that_misses_its_own_cells_is_reported(self):
        grid = shapes.mapped(np.arange(26) * 14.9, np.linspace(-90, 90, 19))
        self.assertRegex(self.messages(grid), "warning: .*an overlap along column 0")

    def test_a_cell_left_out_of_a_global_mesh_is_reported(self):
        grid = shapes.Grid(*(part.copy() for part in shapes.flat(GLOBE)))
        grid.corner_lon[200] = np.nan
        self.assertRegex(self.messages(grid), "warning: .*gaps, where 1 unusable cell")

    def test_a_grid_that_tiles_is_not_reported(self):
        for grid in GLOBE, shapes.flat(GLOBE), with_wrong_halo_corners():
            self.assertNotIn("warning", self.messages(grid))
