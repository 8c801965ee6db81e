"""What the output keeps of the input, what it replaces, and what it leaves out."""
import numpy as np

import shapes
from support import Case, axes, cells, noise, var

AXES = axes(*shapes.global_axes(12, 6))
FIELD = var("lat lon", noise(6, 12))


class Metadata(Case):
    def test_attributes_and_other_variables_are_kept(self):
        kept = {"time": var("time", [15., 45], units="days since 1850-1-1", calendar="360_day",
                            bounds="time_bnds"),
                "time_bnds": var("time bnds", [[0., 30], [30, 60]]),
                "height": var("", np.float32(2), units="m"),
                "count": var("time", np.int64([2 ** 62 + 1, 3])),
                "packed": var("time", np.int16([7, 8]), scale_factor=0.5)}
        labels = dict(units="K", standard_name="air_temperature", cell_methods="time: mean",
                      coordinates="height", number=np.int16(3))
        source = self.write(AXES, kept, f=var("time lat lon", noise(2, 6, 12), **labels),
                            attributes={"title": "Ångström", "realization": np.int32(4)})
        out = self.regrid(source, "r6x4").file
        out.set_auto_maskandscale(False)
        for name, variable in kept.items():
            np.testing.assert_array_equal(out[name][...], variable.values)
            self.assertEqual((out[name].dtype, out[name].__dict__),
                             (variable.values.dtype, variable.attributes))
        self.assertEqual({name: out["f"].getncattr(name) for name in labels}, labels)
        self.assertEqual((out.title, out.realization), ("Ångström", 4))
        self.assertTrue(out.dimensions["time"].isunlimited())

    def test_string_variables_and_attributes_are_kept(self):
        source = self.write(AXES, member=var("member", np.array(["r1", "", "third"], object)),
                            basin=var("", np.array("Atlantic", object)),
                            f=var("member lat lon", noise(3, 6, 12), tags=["one", "two"]))
        out = self.regrid(source, "r6x4", "--deflate", 1).file
        self.assertEqual((list(out["member"][:]), out["basin"][...], out["f"].tags),
                         (["r1", "", "third"], "Atlantic", ["one", "two"]))

    def test_what_described_the_old_grid_is_replaced(self):
        source = self.write(
            cells(shapes.region()), area=var("y x", noise(10, 12)),
            pole=var("", 0, grid_mapping_name="rotated_latitude_longitude"),
            f=var("y x", noise(10, 12), coordinates="lat lon", cell_measures="area: area",
                  grid_mapping="pole", actual_range=[1., 2]),
            attributes={"grid_label": "gn", "nominal_resolution": "50 km", "geospatial_lat_min": 9})
        out = self.regrid(source, "r12x6")
        self.assertEqual(set(out.file.variables), {"f", "lon", "lat", "lon_bnds", "lat_bnds"})
        self.assertEqual(out.file["f"].ncattrs(), ["_FillValue"])
        self.assertEqual(set(out.file.ncattrs()), {"Conventions", "grid_label", "history"})
        self.assertEqual(out.file.grid_label, "gr")
        self.assert_close(out["lat_bnds"], np.linspace([-90, -60], [60, 90], 6))

    def test_history_gains_the_command_at_its_top(self):
        source = self.write(AXES, f=FIELD, attributes={"history": "made earlier"})
        self.assertRegex(self.regrid(source, "r6x4").file.history,
                         r"\A.*ekman regrid .*--to r6x4.*\nmade earlier\Z")

    def test_vars_brings_the_terms_of_a_hybrid_coordinate(self):
        source = self.write(
            AXES, lev=var("lev", [0.9, 0.5], formula_terms="ap: ap b: b ps: ps"), ps=FIELD,
            ap=var("lev", [10., 20]), b=var("lev", [0.8, 0.3]), other=FIELD,
            ta=var("lev lat lon", noise(2, 6, 12)))
        out = self.regrid(source, "global_60", "--vars", "ta")
        self.assertEqual([name in out for name in ("ta", "ap", "b", "other")], [1, 1, 1, 0])
        self.assert_close(out["ps"], shapes.block_means(FIELD.values)[0])

    def test_vars_brings_terms_that_only_the_bounds_name(self):
        source = self.write(
            AXES, lev=var("lev", [0.9, 0.5], bounds="lev_bnds"), ps=FIELD,
            lev_bnds=var("lev nv", noise(2, 2), formula_terms="a: absent ps: ps"),
            ta=var("lev lat lon", noise(2, 6, 12)))
        self.assertIn("ps", self.regrid(source, "global_60", "--vars", "ta"))

    def test_references_to_absent_variables_do_no_harm(self):
        source = self.write(AXES, time=var("time", [0.], units="Month", bounds="absent"),
                            f=var("time lat lon", [FIELD.values], coordinates="absent",
                                  grid_mapping="absent", cell_measures="area: absent"))
        self.assert_close(self.regrid(source, "global_60")["f"][0],
                          shapes.block_means(FIELD.values)[0])

    def test_skipped_variables_are_named_even_when_quiet(self):
        source = self.write(AXES, f=FIELD, gw=var("lat", noise(6)),
                            receivers=var("lat lon", np.full((6, 12), b"a")))
        out = self.regrid(source, "r6x4", "--quiet")
        self.assertRegex(out.messages, r"\A.*skipped gw: .*\n.*skipped receivers: .*\n\Z")
        self.assertNotIn("gw", out)
        self.assert_refused(source, "r6x4", "--vars", "gw", saying="gw cannot be regridded")

    def test_the_new_grid_avoids_names_that_are_taken(self):
        source = self.write(AXES, f=var("cell lat lon", noise(2, 6, 12)), cell=var("cell", [5, 6]))
        out = self.regrid(source, "c2")
        self.assertEqual((out["f"].shape[0], out["f"][0].size, list(out["cell"])), (2, 24, [5, 6]))

    def test_an_output_describes_its_own_grid(self):
        source = self.write(AXES, f=FIELD)
        for target in "n4", "O4", "hp2", "hp2_ring", "c3", "ico2", "tripolar12x8":
            with self.subTest(target):
                out = self.regrid(source, target)
                self.assert_close(*(self.geometry(grid)["area_a"] for grid in (out.path, target)))
                self.assert_close(self.regrid(source, out.path)["f"], out["f"])
