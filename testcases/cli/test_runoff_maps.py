"""Other tools' maps whose rows are sums, or that have NaN or several weights for each link."""
import unittest

import numpy as np

import shapes
from support import Case, axes, cells, noise, var

LON, LAT = shapes.global_axes(24, 12)
AREAS = shapes.regular_areas(24, 12).ravel()
FLOW = noise(12 * 24)
NAMES = {"esmf": "col row S area_a area_b n_a n_b", "xios": "src_idx dst_idx weight - - - -",
         "scrip": "src_address dst_address remap_matrix src_grid_area dst_grid_area "
                  "src_grid_size dst_grid_size"}

# Each route is the sources, the targets, and the share of its water that the source sends there.
RIVERS = [30, 54, 55, 100, 200, 201], [80, 80, 80, 125, 180, 180], np.ones(6)
TOWARDS_THE_EQUATOR = [50], [74], np.ones(1)
SPREAD = [130] * 9, (130 + np.add.outer([-24, 0, 24], [-1, 0, 1])).ravel(), np.full(9, 1 / 9)
MOST_STAY = np.arange(288), np.where(np.arange(288) == 60, 63, np.arange(288)), np.ones(288)


def per_area(sources, targets, shares):
    return sources, targets, shares * AREAS[sources] / AREAS[targets]


class Maps(Case):
    def setUp(self):
        super().setUp()
        self.source = self.write(axes(LON, LAT), f=var("lat lon", FLOW.reshape(12, 24)))

    def write_map(self, links, layout="esmf", areas=False, **attributes):
        names = NAMES[layout].split()
        weights = np.reshape(links[2], (len(links[0]), -1) if layout == "scrip" else -1)
        variables = {names[0]: var("links", np.int32(links[0]) + 1),
                     names[1]: var("links", np.int32(links[1]) + 1),
                     names[2]: var("links num_wgts" if layout == "scrip" else "links", weights)}
        if areas:
            variables |= {names[3]: var(names[5], AREAS), names[4]: var(names[6], AREAS)}
        return self.write(variables, attributes=attributes)

    def apply(self, path, *arguments, **options):
        return self.regrid(self.source, self.source, "--weights", path, *arguments,
                           **options)["f"].ravel()

    def product(self, sources, targets, weights):
        sums = np.bincount(targets, weights * FLOW[sources], 288)
        return np.where(np.bincount(targets, minlength=288) > 0, sums, np.nan)

    def assert_sound(self, path):
        done = self.launch("check", path)
        self.assertEqual(done.returncode, 0, done.stderr)

    def assert_broken(self, path, message):
        done = self.launch("check", path)
        self.assertEqual(done.returncode, 1, done.stdout)
        self.assertIn(message, done.stderr)

    def test_routed_water_is_kept_in_any_layout(self):
        for number, route in enumerate((RIVERS, TOWARDS_THE_EQUATOR, SPREAD, MOST_STAY)):
            for layout, areas in ("esmf", True), ("xios", False):
                with self.subTest(route=number, layout=layout):
                    path = self.write_map(per_area(*route), layout, areas)
                    self.assert_close(np.nansum(self.apply(path) * AREAS),
                                      (FLOW * AREAS)[np.unique(route[0])].sum(), 1e-13)
                    self.assert_sound(path)

    def test_amounts_per_cell_keep_their_total(self):
        for route in RIVERS, SPREAD:
            path = self.write_map(route)
            self.assert_close(self.apply(path), self.product(*route))
            self.assert_sound(path)

    def test_sums_are_announced_and_nothing_in_the_metadata_changes_them(self):
        path = self.write_map(RIVERS)
        flow = FLOW.reshape(12, 24)
        source = self.write(axes(LON, LAT), bounded=var("lat lon", flow, valid_range=[0.0, 2.0]),
                            amount=var("lat lon", flow, units="m3 s-1", cell_methods="area: sum"))
        out = self.regrid(source, self.source, "--weights", path)
        for name in "bounded", "amount":
            self.assert_close(out[name].ravel(), self.product(*RIVERS))
        self.assertIn("not normalised", out.messages)
        self.assertNotIn("warning", out.messages)
        self.assert_close(self.apply(path, "--normalize", "covered")[80], FLOW[[30, 54, 55]].mean())

    def test_the_method_that_a_runoff_map_names_does_not_matter(self):
        links = per_area(*RIVERS)
        for method in "Conservative remapping", "nearest neighbour", "Bilinear remapping":
            path = self.write_map(links, "scrip", True, map_method=method, normalization="no norm")
            self.assert_close(self.apply(path), self.product(*links))
            self.assert_sound(path)

    def test_a_few_routed_cells_show_although_all_fractions_are_declared_as_1(self):
        sources, targets, weights = per_area(*MOST_STAY)
        path = self.write(
            col=var("links", np.int32(sources) + 1), row=var("links", np.int32(targets) + 1),
            S=var("links", weights), area_a=var("n_a", AREAS), area_b=var("n_b", AREAS),
            frac_b=var("n_b", np.ones(288)),
            attributes={"map_method": "Conservative remapping", "normalization": "destarea"})
        self.assert_close(self.apply(path), self.product(sources, targets, weights))

    def test_a_runoff_title_outweighs_an_interpolating_method(self):
        self.assert_sound(self.write_map(per_area(*MOST_STAY), areas=True, title="runoff map",
                                         map_method="nearest neighbor"))

    def test_spreading_is_found_on_a_mesh_and_on_several_ranks(self):
        areas = self.geometry("c6")["area_a"]
        targets = np.arange(10, 200, 7)
        weights = areas[3] / areas[targets].sum() + 0 * targets
        source = self.write(f=var("cell", np.full(216, 5.0)))
        out = self.regrid(source, "c6", "--from", "c6", "--weights",
                          self.write_map(([3] * len(targets), targets, weights)), ranks=3)
        self.assert_close(np.nansum(out["f"].ravel() * areas), 5 * areas[3])

    def test_a_leaking_or_negative_runoff_map_is_broken(self):
        sources, targets, weights = per_area(*RIVERS)
        leaking = sources, targets, weights * [1, 1, 0.9, 1, 1, 1]
        self.assert_broken(self.write_map(leaking, areas=True), "1 source, the first being 56")
        self.assert_broken(self.write_map((sources, targets, 2 * weights), areas=True),
                           "more than 1")
        negative = [7, 7, 8], [40, 41, 40], np.array([1.5, -0.5, 1])
        self.assert_broken(self.write_map(negative), "negative")

    def test_overlaps_of_oversized_cells_are_a_broken_map_of_means(self):
        """Each cell claims half of its eastern neighbour too, and the fractions declare it."""
        own = np.arange(288)
        east = own // 24 * 24 + (own + 1) % 24
        path = self.write(col=var("n_s", np.append(own, own) + 1),
                          row=var("n_s", np.append(own, east) + 1),
                          S=var("n_s", np.repeat([1, 0.5], 288)),
                          frac_b=var("n_b", np.full(288, 1.5)),
                          area_a=var("n_a", 1.5 * AREAS), area_b=var("n_b", AREAS),
                          attributes={"map_method": "Conservative remapping"})
        self.assert_broken(path, "more than 1")

    def test_coasts_of_a_map_without_labels_are_means(self):
        """Islands cover no target fully, and still give all their area to the targets."""
        islands = np.flatnonzero(noise(288, seed=5) > 1.8)
        masked = np.where(np.isin(np.arange(288), islands), FLOW, np.nan).reshape(12, 24)
        masked = self.write(axes(LON, LAT), f=var("lat lon", masked))
        for target in "r10x7", "c3":
            saved = self.weights(self.source, target)
            kept = np.isin(saved["col"] - 1, islands)
            path = self.write_map([saved["col"][kept] - 1, saved["row"][kept] - 1,
                                   saved["S"][kept]])
            self.assert_close(self.regrid(self.source, target, "--weights", path)["f"],
                              self.regrid(masked, target)["f"])

    def test_nan_marks_the_targets_that_xesmf_does_not_map(self):
        mapped = np.arange(288) % 5 > 1
        sources = np.where(mapped, np.arange(288)[::-1], 0)
        path = self.write_map((sources, np.arange(288), np.where(mapped, 1, np.nan)))
        self.assert_close(self.apply(path, ranks=2), np.where(mapped, FLOW[::-1], np.nan))
        self.assert_sound(path)

    def test_nan_among_the_weights_of_a_target_is_refused(self):
        path = self.write_map(([0, 1, 2], [4, 4, 5], [np.nan, 0.5, 1]))
        self.assert_refused(self.source, self.source, "--weights", path,
                            saying="target 5 is missing")

    def test_weights_of_gradients_are_not_dropped(self):
        def write(terms, **attributes):
            return self.write_map(([0, 1], [2, 2], [terms, terms]), "scrip", **attributes)

        conservative = {"map_method": "Conservative remapping"}
        for path in write([0.5, 0, 0.1], **conservative), write([0.5, 0, 0.1, 0]):
            self.assert_refused(self.source, self.source, "--weights", path, saying="gradients")
        for path in (write([0.5, 0, 0], **conservative),
                     write([0.5, 0, 0.1], remap_order=1, **conservative)):
            self.assert_close(self.apply(path)[2], FLOW[:2].mean())

    def test_frac_a_counts_a_halo_once(self):
        halo = self.write(axes(np.append(LON, LON[:2] + 360), LAT))
        grid = shapes.mapped(np.array([-9, -3, 7.]), np.array([-5, 2, 6.]))
        twice = type(grid)(*(np.concatenate([part, part[:, :1]], 1) for part in grid))
        once = self.weights("r10x7", self.write(cells(grid)))["frac_a"]
        for target, wanted in (halo, 1), (self.write(cells(twice)), once):
            saved = self.weights("r10x7", target)
            self.assert_close(saved["frac_a"], wanted)
            self.assert_sound(saved.path)


if __name__ == "__main__":
    unittest.main()
