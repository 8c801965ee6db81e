"""Grids that are given by a name."""
import numpy as np

import shapes
from support import Case


class Names(Case):
    def assert_axes(self, name, lon, lat):
        with self.subTest(name):
            found = self.geometry(name)
            self.assert_close([found["xc_a"], found["yc_a"]],
                              np.reshape(np.meshgrid(lon, lat), (2, -1)))

    def test_regular_grids_begin_where_cdo_begins_them(self):
        self.assert_axes("r8x4", np.arange(0, 360, 45), [-67.5, -22.5, 22.5, 67.5])
        self.assert_axes("R4X3", [0, 90, 180, 270], [-90, 0, 90])
        self.assert_axes("global_2.5", np.arange(-178.75, 180, 2.5), np.arange(-88.75, 90, 2.5))

    def test_gaussian_grids_run_from_north_to_south(self):
        for name, rows in ("n8", 16), ("N8", 16), ("F8", 16), ("t63grid", 96), ("tl63grid", 64):
            self.assert_axes(name, np.arange(2 * rows) * 180 / rows, shapes.gaussian(rows)[0])

    def test_one_point(self):
        for name in "lon=-10.5_lat=50", "lon=-10.5/lat=50":
            self.assert_axes(name, [-10.5], [50])

    def test_octahedral_rows_grow_by_four(self):
        counts = [20, 24, 28, 28, 24, 20]
        lat, row_areas = shapes.gaussian(6)
        found = self.geometry("O3")
        self.assert_close(found["yc_a"], np.repeat(lat, counts))
        self.assert_close(found["area_a"], np.repeat(row_areas / counts, counts))

    def test_healpix_is_nested_unless_it_says_ring(self):
        def places(name):
            found = self.geometry(name)
            return np.array([found["xc_a"] % 360, found["yc_a"]])

        for name, nside in ("hp4_ring", 4), ("hpz2_ring", 4), ("hp3_ring", 3):
            self.assert_same_places(places(name), shapes.healpix_ring(nside))
        nested = places("hp4")
        self.assert_same_places(nested[:, np.lexsort(np.round([nested[0], -nested[1]], 6))],
                                shapes.healpix_ring(4))
        self.assertTrue((nested[0, :16] < 90).all() and (nested[1, :16] > 0).all())
        for name in "hpz2", "hpz2_nested", "hp4_nested", "hp4_nest":
            self.assert_same_places(places(name), nested)

    def test_generated_meshes_tile_the_sphere(self):
        for name in "c1", "c5", "ico1", "ico3":
            with self.subTest(name):
                out = self.weights(name, "r12x6")
                self.assert_close(out["area_a"].sum(), shapes.SPHERE)
                self.assert_close(out["frac_b"], 1)

    def test_the_tripolar_grid_covers_the_north_once(self):
        self.assert_close(self.weights("tripolar24x16", "r12x6")["frac_b"][12:], 1)

    def test_impossible_names_are_rejected(self):
        for name, saying in (("global1", "global_1"), ("global_7", "do not fit"), ("r0x0", "r0x0"),
                             ("n0", "n0"), ("hp3", "hp3"), ("hp0", "hp0"), ("c0", "c0"),
                             ("lon=0_lat=91", "lat"), ("tripolar1x1", "tripolar")):
            with self.subTest(name):
                self.assert_fails(("weights", "--from", name, "--to", "r4x2", "-o", "map.nc"),
                                  saying)
