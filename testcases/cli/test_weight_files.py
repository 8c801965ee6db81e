"""Saving weights, and using those of other tools."""
import numpy as np

import shapes
from support import METHODS, Case, axes, cells, noise, var

LON, LAT = shapes.global_axes(12, 6)
VALUES = noise(6, 12)
STEPS = np.array([VALUES, np.where(VALUES > 1.7, np.nan, VALUES)])

# The links from global_30 to global_60, numbered from 1.
ROWS, COLUMNS = np.divmod(np.arange(72, dtype="i4"), 12)
SOURCES = var("links", ROWS * 12 + COLUMNS + 1)
TARGETS = var("links", ROWS // 2 * 6 + COLUMNS // 2 + 1)
OVERLAPS = shapes.regular_areas(12, 6).ravel()
TARGET_AREAS = np.bincount(TARGETS.values - 1, OVERLAPS)
SHARES = OVERLAPS / TARGET_AREAS[TARGETS.values - 1]
WEIGHTS = var("links", SHARES)


class WeightFiles(Case):
    def setUp(self):
        super().setUp()
        self.source = self.write(axes(LON, LAT), f=var("time lat lon", STEPS))

    def assert_halves(self, weights):
        self.assert_close(self.regrid(self.source, "global_60", "--weights", weights)["f"],
                          shapes.block_means(STEPS)[0])

    def test_saved_weights_give_the_direct_result(self):
        rotated = self.write(cells(shapes.region()), f=var("time y x", np.where(
            noise(2, 10, 12) > [[[2]], [[1.8]]], np.nan, noise(10, 12, seed=3))))
        for source, target in (self.source, "hp2"), (rotated, "r48x24"):
            for method in METHODS:
                direct = self.regrid(source, target, "--method", method)["f"]
                for layout in "esmf", "scrip":
                    with self.subTest(target=target, method=method, layout=layout):
                        saved = self.weights(source, target, "--method", method, "--layout", layout)
                        out = self.regrid(source, target, "--weights", saved.path)
                        self.assert_close(out["f"], direct, 0)

    def test_saved_weights_serve_vectors_fills_and_duplicates(self):
        """The first column has its values only in the last, which repeats it."""
        wrapped = np.concatenate([STEPS, STEPS[..., :1]], -1)
        wrapped[..., 0] = np.nan
        sources = [self.write(axes(lon, LAT), u=var("time lat lon", values),
                              v=var("time lat lon", 3 - values))
                   for lon, values in ((LON, STEPS), (np.append(LON, LON[0] + 360), wrapped))]
        options = "--vector", "u,v", "--fill", "nearest"
        direct = self.regrid(sources[0], "hp2", "--method", "nearest", *options)
        saved = self.weights(sources[1], "hp2", "--method", "nearest")
        out = self.regrid(sources[1], "hp2", "--weights", saved.path, *options)
        for name in "uv":
            self.assertTrue(np.isfinite(out[name]).all())
            self.assert_close(out[name], direct[name], 1e-14)

    def test_other_tools_find_the_matrix_in_both_layouts(self):
        for layout, names in (("esmf", ("row", "col", "S")),
                              ("scrip", ("dst_address", "src_address", "remap_matrix"))):
            saved = self.weights(self.source, "global_60", "--layout", layout)
            row, column, weight = (saved[name].ravel() for name in names)
            applied = np.bincount(np.int32(row) - 1, weight * VALUES.ravel()[np.int32(column) - 1])
            self.assert_close(applied, shapes.block_means(VALUES)[0].ravel())
            self.assertEqual(list(saved["src_grid_dims"]), [12, 6])

    def test_xesmf_writes_only_the_links(self):
        self.assert_halves(self.write(col=SOURCES, row=TARGETS, S=WEIGHTS))

    def test_xios_has_its_own_names(self):
        self.assert_halves(self.write(src_idx=SOURCES, dst_idx=TARGETS, weight=WEIGHTS))

    def test_oasis_pads_with_links_of_no_source_and_may_not_normalise(self):
        self.assert_halves(self.write(
            src_address=var("links", np.append(SOURCES.values, [0, 0])),
            dst_address=var("links", np.append(TARGETS.values, [3, 0])),
            remap_matrix=var("links num_wgts", np.append(OVERLAPS, [0, 0])[:, None]),
            dst_grid_area=var("dst_grid_size", TARGET_AREAS),
            attributes={"normalization": "no norm", "map_method": "Conservative remapping"}))

    def test_fracarea_weights_give_the_covered_fraction(self):
        sea = np.isfinite(STEPS[1]).ravel()
        means, covered = shapes.block_means(STEPS[1])
        targets = TARGETS.values[sea]
        shares = SHARES[sea] / covered.ravel()[targets - 1]
        weights = self.write(
            src_address=var("links", SOURCES.values[sea]), dst_address=var("links", targets),
            remap_matrix=var("links num_wgts", shares[:, None]),
            dst_grid_frac=var("dst_grid_size", covered.ravel()),
            attributes={"normalization": "fracarea", "map_method": "Conservative remapping"})
        out = self.regrid(self.source, "global_60", "--weights", weights, "--write-coverage")
        self.assert_close([out["f"][0], out["f_coverage"][0]], [means, covered])

    def test_weights_for_a_flipped_shifted_or_other_grid_are_rejected(self):
        for layout in "esmf", "scrip":
            saved = self.weights(self.source, "global_60", "--layout", layout).path
            for lon, lat in (LON, LAT[::-1]), (LON + 180, LAT), (LON + 1, LAT), (LON[:6], LAT):
                source = self.write(axes(lon, lat), f=var("lat lon", noise(6, len(lon))))
                self.assert_refused(source, "global_60", "--weights", saved,
                                    saying="another source grid")
            for target in "r6x3", "r12x6":
                self.assert_refused(self.source, target, "--weights", saved,
                                    saying="another target grid")

    def test_impossible_links_are_rejected(self):
        for change, saying in (({"col": var("links", SOURCES.values + 1)}, "source index 73"),
                               ({"row": var("links", TARGETS.values - 1)}, "target index 0"),
                               ({"S": var("links", SHARES * np.nan)}, "not finite"),
                               ({"row": var("few", [1, 2])}, "wrong shape")):
            weights = self.write({"col": SOURCES, "row": TARGETS, "S": WEIGHTS}, change)
            self.assert_refused(self.source, "global_60", "--weights", weights, saying=saying)
        self.assert_refused(self.source, "global_60", "--weights", self.source, saying="no weights")
