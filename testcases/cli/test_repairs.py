"""Grids that lack corners, repeat cells or hold invalid values."""
import numpy as np

import shapes
from support import Case, cells, centres, noise, var

REGION = shapes.region()
VALUES = noise(10, 12)


def with_halo(values):
    """A tripolar array with a copy of each outer column, and the last row folded over."""
    folded = np.concatenate([values, values[-1:, ::-1]])
    return np.concatenate([folded[:, -1:], folded, folded[:, :1]], 1)


class InferredCorners(Case):
    def test_they_close_the_seam_and_the_fold(self):
        lon, lat = shapes.tripolar()[:2]
        out = self.weights(self.write(centres("y x", lon, lat)), "r36x18")
        self.assert_close(out["frac_b"].reshape(18, 36)[2:], 1, 1e-9)

    def test_a_rotated_globe_has_the_area_of_the_sphere(self):
        grid = shapes.mapped(np.linspace(0, 360, 25), np.linspace(-90, 90, 13))
        self.assert_close(self.geometry(self.write(centres("y x", *grid[:2])))["area_a"].sum(),
                          shapes.SPHERE, 1e-9)

    def test_a_tripolar_globe_has_the_area_of_the_sphere(self):
        source = self.write(centres("y x", *shapes.tripolar()[:2]))
        self.assert_close(self.geometry(source)["area_a"].sum(), shapes.SPHERE, 1e-9)

    def test_a_halo_changes_nothing(self):
        lon, lat = shapes.tripolar()[:2]
        values = noise(*lon.shape)
        plain = self.write(centres("y x", lon, lat), f=var("y x", values))
        haloed = self.write(centres("y x", with_halo(lon), with_halo(lat)),
                            f=var("y x", with_halo(values)))
        self.assert_close(self.regrid(haloed, "r24x12")["f"], self.regrid(plain, "r24x12")["f"])

    def test_they_replace_bounds_of_two_vertices(self):
        halved = REGION._replace(corner_lon=REGION.corner_lon[..., ::2],
                                 corner_lat=REGION.corner_lat[..., ::2])
        self.assert_close(self.geometry(self.write(cells(halved)))["area_a"]
                          / shapes.areas(REGION).ravel(), 1, 0.02)

    def test_blocks_of_invalid_centres_stretch_no_cell(self):
        for invalid in -1, 0, 9.96921e36, np.nan:
            with self.subTest(invalid=invalid):
                lon, lat, values = REGION.lon.copy(), REGION.lat.copy(), np.ones((10, 12))
                lon[3:7, 4:8] = lat[3:7, 4:8] = invalid
                values[3:7, 4:8] = np.nan
                source = self.write(centres("y x", lon, lat), f=var("y x", values))
                covered = self.regrid(source, "r1x1", "--write-coverage")["f_coverage"]
                expected = np.nansum(shapes.areas(REGION) * values) / shapes.SPHERE
                self.assert_close(covered / expected, 1, 0.02)


class GivenCorners(Case):
    def assert_repaired(self, grid, values=VALUES, **options):
        self.assert_like_clean(self.write(cells(grid), f=var("y x", VALUES)), REGION, values,
                               **options)

    def test_clockwise_cells_and_longitudes_in_any_turn(self):
        grid = shapes.Grid(*(part.copy() for part in REGION))
        for corners in grid[2:]:
            corners[VALUES > 1.5] = corners[VALUES > 1.5, ::-1]
        grid.corner_lon[...] %= 360
        grid.lon[::2] -= 360
        self.assert_repaired(grid)

    def test_corners_padded_by_repeats_or_by_going_round_again(self):
        for order in [0, 1, 2, 3, 3, 3], [0, 0, 1, 2, 2, 3], np.arange(10) % 4:
            with self.subTest(order=order):
                self.assert_repaired(REGION._replace(corner_lon=REGION.corner_lon[..., order],
                                                     corner_lat=REGION.corner_lat[..., order]))

    def test_invalid_centres_are_rebuilt_from_the_corners(self):
        for invalid in 9.96921e36, np.nan:
            with self.subTest(invalid=invalid):
                grid = REGION._replace(lon=np.where(VALUES > 1.5, invalid, REGION.lon))
                self.assert_repaired(grid)
                found = self.geometry(self.write(cells(grid)))
                self.assert_same_places((found["xc_a"], found["yc_a"]), REGION[:2], 0.05)

    def test_a_corrupt_corner_does_not_stretch_its_cell_across_others(self):
        grid = shapes.Grid(*(part.copy() for part in REGION))
        grid.corner_lon[4, 5, 2], grid.corner_lat[4, 5, 2] = 120, -10
        source = self.write(cells(grid), f=var("y x", VALUES))
        clean = self.write(cells(REGION), f=var("y x", VALUES))
        self.assert_close(*(self.regrid(path, "r24x12", "--write-coverage")["f_coverage"]
                            for path in (source, clean)), 0.1)

    def test_a_halo_counts_once_whichever_copy_is_missing(self):
        grid = shapes.tripolar()
        values = noise(*grid.lon.shape)
        for missing in np.s_[:0], np.s_[:, 0], np.s_[:, 1], np.s_[-1], np.s_[-2]:
            with self.subTest(missing=missing):
                stored = with_halo(values)
                stored[missing] = np.nan
                source = self.write(cells(shapes.Grid(*map(with_halo, grid))), f=var("y x", stored))
                self.assert_like_clean(source, grid, values)

    def test_every_copy_in_a_target_is_filled(self):
        grid = shapes.tripolar()
        source = self.write(f=var("lat lon", noise(6, 12)))
        haloed, plain = (self.regrid(source, self.write(cells(target)), "--from", "r12x6")["f"]
                         for target in (shapes.Grid(*map(with_halo, grid)), grid))
        self.assert_close(haloed, with_halo(plain))


class PointsWithoutBounds(Case):
    def setUp(self):
        super().setUp()
        self.places = shapes.spiral(600)
        self.values = shapes.smooth(*self.places)
        self.source = self.write(centres("ncol", *self.places), f=var("ncol", self.values),
                                 format="NETCDF3_64BIT_DATA")

    def test_nearest_finds_what_a_full_search_finds(self):
        out = self.regrid(self.source, "r24x12", "--method", "nearest")
        closeness = shapes.to_vectors(*out.places()) @ shapes.to_vectors(*self.places).T
        self.assert_close(out["f"], self.values[closeness.argmax(-1)], 0)

    def test_other_methods_follow_a_smooth_field(self):
        for method in "bilinear", "idw":
            with self.subTest(method):
                out = self.regrid(self.source, "r24x12", "--method", method)
                self.assert_close(out["f"], shapes.smooth(*out.places()), 0.06)

    def test_the_conservative_method_names_those_that_would_work(self):
        self.assert_refused(self.source, "r24x12", saying="no cell corners.*bilinear")

    def test_a_region_of_points_reaches_no_far_target(self):
        source = self.write(centres("n", *shapes.flat(REGION)[:2]), f=var("n", VALUES.ravel()))
        out = self.regrid(source, "r36x18", "--method", "nearest")
        self.assertTrue(np.isnan(out["f"][out["lat"] < 15]).all())
        self.assertTrue(np.isfinite(out["f"][14, 2]))
