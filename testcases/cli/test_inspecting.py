"""`ekman grid` and `ekman check`, against closed forms and maps broken on purpose."""
import os
import re
import unittest

import netCDF4
import numpy as np

from launcher import InFolder, run

RADIUS = 6371.0
METHODS = "conservative conservative2 bilinear bicubic nearest idw dominant".split()


class Case(InFolder):
    def ekman(self, *words, status=0):
        done = run([os.environ["EKMAN"], *words], self.folder)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def report(self, *words):
        """The lines by their labels; those that share one are joined."""
        lines = {}
        for line in self.ekman(*words).stdout.splitlines():
            label, _, text = line.partition(":")
            lines[label] = (lines.get(label, "") + "\n" + text.strip()).strip()
        return lines

    def write(self, name, **variables):
        """Each variable is (dimensions, values)."""
        with netCDF4.Dataset(self.folder / name, "w") as file:
            for key, (dimensions, values) in variables.items():
                values = np.asarray(values)
                for dimension, length in zip(dimensions, values.shape):
                    if dimension not in file.dimensions:
                        file.createDimension(dimension, length)
                file.createVariable(key, values.dtype, tuple(dimensions))[:] = values

    def edit(self, name):
        return netCDF4.Dataset(self.folder / name, "a")

    def region(self, west, columns=20):
        """Cells of one degree, from the equator to 10 north."""
        (self.folder / "region.txt").write_text(
            f"gridtype = lonlat\nxsize = {columns}\nysize = 10\n"
            f"xfirst = {west + 0.5}\nxinc = 1\nyfirst = 0.5\nyinc = 1\n")
        return "region.txt"


def numbers(text):
    return [float(word) for word in re.findall(r"(?<![\w.])-?\d[\d.]*(?:e[-+]\d+)?", text)]


class Grid(Case):
    def test_area_and_resolution_match_the_closed_form(self):
        report = self.report("grid", self.region(30))
        areas = np.diff(np.sin(np.radians(np.arange(11)))) * np.radians(1) * RADIUS**2
        widths = np.sqrt(areas)
        np.testing.assert_allclose(numbers(report["area"])[0], 20 * areas.sum(), rtol=1e-8)
        np.testing.assert_allclose(numbers(report["resolution"])[:3],
                                   [widths.min(), widths.mean(), widths.max()], rtol=1e-3)

    def test_extent_crosses_0_and_180_degrees(self):
        for west, expected in ((-10, "-10 to 10"), (350, "-10 to 10"), (170, "170 to 190")):
            self.assertEqual(self.report("grid", self.region(west))["extent"],
                             f"longitude {expected}, latitude 0 to 10")

    def test_extent_takes_in_a_pole_inside_a_cell(self):
        self.assertIn("all longitudes, latitude -90 to", self.report("grid", "ANT-44")["extent"])

    def test_duplicates_count_once(self):
        once = self.report("grid", self.region(0, 360))
        with_halo = self.report("grid", self.region(0, 362))
        self.assertEqual(with_halo["area"], once["area"])
        self.assertIn("20 duplicate", with_halo["faulty"])

    def test_faulty_and_masked_cells_are_counted(self):
        west = 10.0 * np.arange(4)
        lon = west[:, None] + [0, 5, 2]
        lat = np.tile([0.0, 0, 5], (4, 1))
        lon[1] = lon[1, ::-1]
        lat[1] = lat[1, ::-1]
        lat[2] = 0
        self.write("cells.nc", grid_center_lon=("n", west + 2), grid_center_lat=("n", [2.0] * 4),
                   grid_corner_lon=("nk", lon), grid_corner_lat=("nk", lat),
                   grid_imask=("n", [1, 1, 1, 0]))
        report = self.report("grid", "cells.nc")
        self.assertEqual(report["masked"], "1")
        self.assertIn("1 with corners clockwise", report["faulty"])
        self.assertIn("1 unusable, left out: 2 ", report["faulty"])

    def test_each_of_several_grids_is_described_but_writing_needs_a_choice(self):
        lon, lat = np.meshgrid([0.0, 10, 20], [0.0, 10])
        self.write("grids.nc", **{"sea.lon": ("yx", lon), "sea.lat": ("yx", lat),
                                  "air.lon": ("yx", lon + 1), "air.lat": ("yx", lat)})
        self.assertEqual(self.report("grid", "grids.nc")["grid"], "grids.nc:sea\ngrids.nc:air")
        self.assertIn("choose one", self.ekman("grid", "grids.nc", "-o", "x.nc", status=1).stderr)
        self.ekman("grid", "grids.nc:air", "-o", "x.nc")

    def test_written_grids_read_back_the_same(self):
        for name in ("r36x19", "O8", "c4", "med-44"):
            for layout in ("cf", "scrip"):
                with self.subTest(name=name, layout=layout):
                    before = self.report("grid", name, "-o", "out.nc", "--layout", layout)
                    after = self.report("grid", "out.nc")
                    for label in ("size", "extent", "resolution", "area", "faulty"):
                        self.assertEqual(after[label], before[label])

    def test_healpix_keeps_its_curved_edges_in_cf(self):
        before = self.report("grid", "hpz2", "-o", "out.nc")
        self.assertEqual(self.report("grid", "out.nc")["resolution"], before["resolution"])

    def test_points_without_bounds_are_not_written_as_scrip(self):
        done = self.ekman("grid", "lon=10_lat=50", "-o", "out.nc", "--layout", "scrip", status=1)
        self.assertIn("needs corners", done.stderr)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_cell_areas_cover_the_earth(self):
        self.ekman("grid", "c4", "-o", "out.nc")
        with self.edit("out.nc") as file:
            np.testing.assert_allclose(file["cell_area"][:].sum(), 4e6 * np.pi * RADIUS**2)

    def test_installed_descriptions_open_by_name(self):
        sizes = {"CMIP-1deg": "360x180", "era5": "1440x721", "eur-44": "106x103",
                 "sea-22": "264x194"}
        for name, size in sizes.items():
            self.assertEqual(self.report("grid", name)["size"].split()[0], size)

    def test_a_layout_needs_an_output(self):
        self.ekman("grid", "r36x18", "--layout", "scrip", status=2)


class Check(Case):
    def make(self, method, source="r48x24", target="c6", layout="esmf"):
        self.ekman("weights", "--from", source, "--to", target, "--method", method,
                   "--layout", layout, "-o", "map.nc")

    def assert_broken(self, message):
        done = self.ekman("check", "map.nc", status=1)
        self.assertIn("links:", done.stdout)
        self.assertIn(message, done.stderr)
        self.assertEqual(len(done.stderr.splitlines()), 1)

    def disown(self):
        with self.edit("map.nc") as file:
            file.delncattr("ekman_weight_format")

    def test_every_method_passes(self):
        for method in METHODS:
            for source, layout in (("r48x24", "esmf"), (self.region(170), "scrip")):
                with self.subTest(method=method, source=source):
                    self.make(method, source, "c24", layout)
                    self.assertEqual(self.report("check", "map.nc")["verdict"], "no fault found")

    def test_errors_match_a_serial_loop(self):
        self.make("bilinear")
        with self.edit("map.nc") as file:
            data = {name: np.array(variable[:]) for name, variable in file.variables.items()}
        fields = (lambda lon, lat: 2 + np.cos(lat)**2 * np.cos(2 * lon),
                  lambda lon, lat: 2 + np.sin(2 * lat)**16 * np.cos(16 * lon))
        for field, line in zip(fields, self.report("check", "map.nc")["error"].splitlines()):
            source, exact = (field(np.radians(data["xc_" + side]), np.radians(data["yc_" + side]))
                             for side in "ab")
            miss = abs(np.bincount(data["row"] - 1, data["S"] * source[data["col"] - 1]) - exact)
            area = data["area_b"]
            expected = [area @ miss / (area @ exact), np.sqrt(area @ miss**2 / (area @ exact**2)),
                        miss.max() / exact.max()]
            np.testing.assert_allclose(numbers(line), expected, rtol=1e-3)

    def test_unmapped_and_unused_cells_are_counted(self):
        self.make("conservative", self.region(-5), "r36x18")
        self.assertEqual(numbers(self.report("check", "map.nc")["unmapped"]), [36 * 18 - 2])
        self.make("conservative", "r36x18", self.region(-5))
        self.assertEqual(numbers(self.report("check", "map.nc")["unused"]), [36 * 18 - 2])

    def test_one_bad_value_is_found(self):
        for method, name, factor, message in (
                ("conservative", "col", 10**5, "source index"),
                ("conservative", "S", np.nan, "not finite"),
                ("conservative", "S", 1 + 1e-7, "row sums disagree"),
                ("conservative", "area_a", 1.001, "does not conserve"),
                ("conservative", "S", -1, "negative"),
                ("conservative2", "ekman_link_terms", 2, "results that differ"),
                ("bilinear", "S", 0.99, "do not sum to 1")):
            with self.subTest(method=method, name=name, factor=factor):
                self.make(method)
                with self.edit("map.nc") as file:
                    largest = np.argmax(file[name][:]) // file[name][0].size
                    file[name][largest] *= factor
                self.assert_broken(message)

    def test_other_tools_may_round_but_not_scale(self):
        self.make("conservative")
        self.disown()
        with self.edit("map.nc") as file:
            file["S"][:] = file["S"][:].astype("f4")
        self.ekman("check", "map.nc")
        with self.edit("map.nc") as file:
            file["S"][np.argmax(file["S"][:])] *= 1.001
        self.assert_broken("row sums disagree")

    def test_scrambled_indices_are_found(self):
        for method in ("conservative", "bilinear"):
            self.make(method)
            with self.edit("map.nc") as file:
                file["col"][:] = np.random.default_rng(1).permutation(file["col"][:])
            self.assert_broken("far apart")
            self.disown()
            self.assert_broken("far apart")

    def test_links_without_grids_get_the_checks_that_apply(self):
        def write(weights):
            indices = np.arange(1, len(weights) + 1, dtype="i4")
            self.write("map.nc", S=(["n_s"], weights), row=(["n_s"], indices),
                       col=(["n_s"], indices))

        write([1.0, 0.5, 1.0])
        report = self.report("check", "map.nc")
        self.assertIn("3 sources, 3 targets", report["sizes"])
        self.assertIn("conservation", report["not checked"])
        write([2.0, 2.0, 1.0])
        self.assert_broken("more than 1")
        write([])
        self.assert_broken("no links")


if __name__ == "__main__":
    unittest.main()
