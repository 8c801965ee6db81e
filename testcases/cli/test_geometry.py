"""Coordinates that are rounded, absent or placeholders, and how far points without bounds reach."""
import numpy as np

import shapes
from support import Case, axes, cells, centres, noise, var


def rounded(grid):
    return shapes.Grid(*(part.astype("f4") for part in grid))


class FloatCoordinates(Case):
    """A chequerboard of 2 by 2 blocks of cells goes to the grid of those blocks."""
    BLOCKS = np.where(np.indices((6, 10)).sum(0) % 2, noise(6, 10), np.nan)
    VALUES = np.kron(BLOCKS, np.ones((2, 2)))
    LON, LAT = 301.3 + 0.05 * np.arange(21), -70.1 + 0.05 * np.arange(13)

    def assert_blocks(self, source, target, *arguments, **options):
        self.assert_close(self.regrid(source, target, *arguments, **options)["f"], self.BLOCKS)

    def test_float_axes_make_no_slivers_on_either_side(self):
        for kinds in ("f4", "f8"), ("f8", "f4"), ("f4", "f4"):
            with self.subTest(kinds):
                fine, coarse = (axes(*(shapes.middles(edges[::step]).astype(kind)
                                       for edges in (self.LON, self.LAT)))
                                for step, kind in zip((1, 2), kinds))
                self.assert_blocks(self.write(fine, f=var("lat lon", self.VALUES)),
                                   self.write(coarse))

    def test_float_bounds_make_no_slivers(self):
        source = self.write(cells(rounded(shapes.rectilinear(self.LON, self.LAT))),
                            f=var("y x", self.VALUES))
        target = self.write(cells(shapes.rectilinear(self.LON[::2], self.LAT[::2])))
        self.assert_blocks(source, target, "--method", "conservative2")

    def test_float_corners_make_no_slivers_between_meshes(self):
        lon, lat = (part[0] for part in shapes.cube_nodes(20))
        fine, coarse = (shapes.with_centres(*(shapes.around(part[:13:step, ::step])
                                              for part in (lon, lat))) for step in (1, 2))
        for source, target, ranks in (rounded(fine), coarse, None), (fine, rounded(coarse), 3):
            self.assert_blocks(self.write(cells(source), f=var("y x", self.VALUES)),
                               self.write(cells(target)), ranks=ranks)

    def test_float_corners_make_no_slivers_along_meridians(self):
        strip = shapes.flat(rounded(shapes.rectilinear(self.LON, self.LAT[:2])))
        source = self.write(cells(strip), f=var("cell", self.VALUES[0]))
        target = self.write(cells(shapes.rectilinear(self.LON[::2], np.array([-71, -70, -69.0]))))
        self.assert_close(self.regrid(source, target)["f"][0], self.BLOCKS[0])

    def test_targets_stay_covered_and_amounts_keep_their_total(self):
        amounts = noise(12, 20)
        fine = axes(*(shapes.middles(edges).astype("f4") for edges in (self.LON, self.LAT)))
        source = self.write(fine, f=var("lat lon", amounts))
        target = self.write(cells(shapes.rectilinear(301.2 + 0.1 * np.arange(13),
                                                     -70.2 + 0.1 * np.arange(9))))
        coverage = self.regrid(source, target, "--write-coverage")["f_coverage"]
        self.assert_close(np.nan_to_num(coverage), np.pad(np.ones((6, 10)), 1))
        self.assert_close(np.nansum(self.regrid(source, target, "--normalize", "sum")["f"]),
                          amounts.sum())
        by_cell = self.regrid(source, target, "--normalize", "cell")["f"]
        integrals = [np.nan_to_num(values).ravel() @ self.geometry(path)["area_a"]
                     for values, path in ((amounts, source), (by_cell, target))]
        self.assert_close(integrals[1] / integrals[0], 1, 1e-12)

    def test_a_thin_overlap_of_doubles_is_kept(self):
        source = self.write(cells(shapes.rectilinear(self.LON + 1e-6, self.LAT)),
                            f=var("y x", self.VALUES))
        target = self.write(cells(shapes.rectilinear(self.LON[::2], self.LAT[::2])))
        self.assertTrue(np.isfinite(self.regrid(source, target)["f"][:, 1:]).all())


class InferredGeometry(Case):
    def test_half_polar_boxes_have_their_own_areas(self):
        for step, order in (2, 1), (0.5, -1):
            edges = np.r_[-90, np.arange(-90 + step / 2, 90, step), 90][::order]
            lat = shapes.middles(edges).astype("f4")
            source = self.write(axes(np.arange(-180, 180, 90.0), lat))
            self.assert_close(self.geometry(source)["area_a"][::4],
                              np.pi / 2 * abs(np.diff(np.sin(np.radians(edges)))), 1e-14)

    def test_centres_that_are_all_zero_come_from_the_corners(self):
        curved = shapes.mapped(np.linspace(0, 360, 25), np.linspace(-90, 90, 13))
        boxes = shapes.rectilinear(np.linspace(0, 360, 25), np.linspace(-90, 90, 13))
        for grid in curved, shapes.flat(curved), boxes:
            values = noise(*grid.lon.shape)
            source = self.write(cells(grid._replace(lon=0 * grid.lon, lat=0 * grid.lat)),
                                f=var("y x" if values.ndim == 2 else "cell", values))
            self.assert_like_clean(source, grid, values)


class ReachOfPoints(Case):
    def stations(self, *networks):
        """Towns of 30 stations each, 4 degrees apart, in squares from the south-west corners."""
        towns = np.concatenate([np.indices((4, 4)).reshape(2, -1).T * 4.0 + corner
                                for corner in networks])
        lon, lat = (towns[:, None] + np.random.default_rng(3).normal(0, 0.1, (len(towns), 30, 2))
                    ).reshape(-1, 2).T
        return lon, lat, self.write(centres("station", lon, lat), f=var("station", noise(lon.size)))

    def test_a_network_has_no_holes_and_ends_at_its_edge(self):
        _, _, source = self.stations((-100, 30), (-10, 30))
        for method in "idw", "nearest", "bilinear":
            out = self.regrid(source, "r360x180", "--method", method)
            lon, lat = out.places()
            offsets = np.minimum(abs(lon - 266), abs((lon + 184) % 360 - 180))
            distance = np.maximum(offsets, abs(lat - 36))
            self.assertTrue(np.isfinite(out["f"][distance < 5.6]).all())
            self.assertTrue(np.isnan(out["f"][(distance > 22) | (lat < 28)]).all())

    def test_idw_in_a_gap_weighs_the_four_nearest_stations_on_any_ranks(self):
        lon, lat, source = self.stations((174, -50))
        target = self.write(axes(np.arange(175, 185.5, 0.7), np.arange(-49, -39, 0.7)))
        out = self.regrid(source, target, "--method", "idw", ranks=3)
        distances = np.linalg.norm(shapes.to_vectors(*out.places())[..., None, :]
                                   - shapes.to_vectors(lon, lat), axis=-1)
        weights = (distances <= np.sort(distances)[..., 3:4]) / distances
        self.assert_close(out["f"], weights @ noise(lon.size) / weights.sum(-1))

    def test_the_gaps_between_tight_clusters_get_the_nearest_station(self):
        random = np.random.default_rng(5)
        towns = np.array([[10, 40], [14, 40.5], [13.5, 44], [9.5, 43.5]])
        lon, lat = (towns[:, None] + random.normal(0, 0.02, (4, 150, 2))).reshape(-1, 2).T
        source = self.write(centres("station", lon, lat), f=var("station", noise(lon.size)))
        target = self.write(axes(np.arange(10.2, 13.4, 0.1), np.arange(40.7, 43.4, 0.1)))
        for ranks in None, 3:
            out = self.regrid(source, target, "--method", "nearest", ranks=ranks)
            closeness = shapes.to_vectors(*out.places()) @ shapes.to_vectors(lon, lat).T
            self.assert_close(out["f"], noise(lon.size)[closeness.argmax(-1)])

    def test_the_weights_of_a_network_pass_the_check(self):
        target = self.write(axes(np.arange(0.5, 12), np.arange(0.5, 12)))
        weights = self.weights(self.stations((0, 0))[2], target, "--method", "idw")
        self.assertEqual(self.launch("check", weights.path).returncode, 0)

    def test_a_hole_in_a_lattice_stays_open(self):
        lon, lat = np.indices((20, 20)).reshape(2, -1) * 0.5
        sea = np.maximum(abs(lon - 5), abs(lat - 5)) > 2
        source = self.write(centres("n", lon[sea], lat[sea]), f=var("n", lon[sea]))
        self.assertTrue(np.isnan(self.regrid(source, "lon=5_lat=5", "--method", "idw")["f"]).all())

    def test_one_point_or_one_line_stays_near(self):
        for lon, lat in ([200.5], [-30.5]), ([40.5], np.arange(-84.5, 90, 6)), (
                np.arange(0.5, 360, 12), [70.5]):
            source = self.write(axes(lon, lat), f=var("lat lon", np.ones((len(lat), len(lon)))))
            out = self.regrid(source, "r360x180", "--method", "idw")
            points = shapes.to_vectors(*np.meshgrid(lon, lat)).reshape(-1, 3)
            closeness = (shapes.to_vectors(*out.places()) @ points.T).max(-1)
            self.assertTrue(np.isnan(out["f"][closeness < np.cos(np.radians(9.1))]).all())
            self.assertTrue(np.isfinite(out["f"][closeness > np.cos(np.radians(0.9))]).all())
