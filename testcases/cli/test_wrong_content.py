"""Well-formed NetCDF with wrong content gets one message, and users' text stays text."""
import os
import random

import numpy as np

import damage
from damage import PERILOUS, with_attribute, with_length, with_values
from support import Case, needs_proj

SAMPLES = damage.samples()
MESHES = {"UGRID": "faces", "ESMF": "elementConn", "MPAS": "verticesOnCell"}


class WrongContent(Case):
    def assert_says(self, variables, pattern):
        with self.subTest(pattern):
            source = self.write(variables)
            self.assert_refused(source, "r12x6", saying=f"{source.name}: .*{pattern}")

    def test_connectivity_out_of_range(self):
        for sample, name in MESHES.items():
            faces = SAMPLES[sample][name].values.copy()
            faces.flat[0] = 2 ** 31 - 1
            self.assert_says(with_values(SAMPLES[sample], name, faces),
                             f"{name} names node 2147483647")
        counts = SAMPLES["ESMF"]["numElementConn"].values
        self.assert_says(with_values(SAMPLES["ESMF"], "numElementConn", counts + 1), "shorter")

    def test_no_usable_coordinates(self):
        for sample, name in ("cells", "lat"), ("points", "lon"), ("UGRID", "lat"):
            variables = {key: one for key, one in SAMPLES[sample].items() if "_bnds" not in key}
            values = variables[name].values
            self.assert_says(with_values(variables, name, values * np.nan), "usable coordinates")
            self.assert_says(with_values(variables, name, np.full(values.shape, b"x")),
                             "(does not hold numbers|no longitudes and latitudes)")
        self.assert_says(with_length(SAMPLES["ESMF"], "two", 1), "both a longitude and a latitude")

    def test_dimensions_of_length_zero(self):
        for sample, dimension in (("axes", "lon"), ("cells", "y"), ("points", "cell"),
                                  ("SCRIP", "cell"), ("UGRID", "face"), ("rotated", "x")):
            self.assert_says(with_length(SAMPLES[sample], dimension, 0), "has no cells")

    def test_attributes_of_the_wrong_type(self):
        for sample, name, key, value, pattern in (
                ("axes", "f", "scale_factor", "half", "f:scale_factor is the text 'half'"),
                ("axes", "f", "add_offset", [1, 2], "f:add_offset holds 2 numbers"),
                ("axes", "f", "missing_value", "12 (land)", "f:missing_value is the text"),
                ("axes", "f", "valid_range", "11 to 18", "f:valid_range is the text"),
                ("axes", "f", "valid_range", 11, "holds 1 number, and should hold 2"),
                ("ESMF", "elementConn", "start_index", "zero", "start_index is the text"),
                ("rotated", "crs", "north_pole_grid_longitude", "20 E", "is the text '20 E'"),
                ("Lambert", "crs", "false_easting", "900 km", "false_easting is the text"),
                ("Lambert", "crs", "earth_radius", "sphere", "earth_radius is the text"),
                ("Lambert", "crs", "standard_parallel", [1, 2, 3], "should hold at most 2"),
                ("Lambert", "x", "units", 1000, "units of x are not a text")):
            self.assert_says(with_attribute(SAMPLES[sample], name, key, value), pattern)

    def assert_means_the_same(self, sample, name, key, value):
        variables = with_attribute(SAMPLES[sample], name, key, value)
        self.assert_close(self.regrid(self.write(variables), "r24x12")["f"],
                          self.regrid(self.write(SAMPLES[sample]), "r24x12")["f"], 0)

    def test_missing_values_may_be_written_as_text(self):
        for key, value in ("missing_value", "12.f"), ("valid_range", "11, 18"), ("valid_max", "no"):
            self.assert_means_the_same("axes", "f", key, value)

    @needs_proj
    def test_standard_parallels_may_be_written_as_text(self):
        self.assert_means_the_same("Lambert", "crs", "standard_parallel", "40 40")

    def test_any_damage_gives_a_result_or_one_message(self):
        cases = [(f"{sample}: {what}", variables) for sample, valid in SAMPLES.items()
                 for what, variables in damage.all_kinds(valid)]
        stride = max(1, int(os.environ.get("EKMAN_TEST_STRIDE", 15)))
        for what, variables in random.Random(1).sample(cases, len(cases) // stride):
            with self.subTest(what):
                source = self.write(variables)
                done = self.launch("regrid", source, "--to", "r12x6", "--method", "nearest",
                                   "--quiet", "-o", self.new_path())
                errors = [line for line in done.stderr.splitlines()
                          if not line.startswith("ekman: warning: ")]
                self.assertIn(done.returncode, (0, 1), done.stderr)
                self.assertEqual(len(errors), done.returncode, done.stderr)
                self.assertTrue(all(source.name in line for line in errors), done.stderr)


class UsersText(Case):
    def tearDown(self):
        self.assertFalse((self.folder / "x").exists())

    def test_names_and_attributes_pass_through_unchanged(self):
        variables = with_attribute(SAMPLES["axes"], "f", "long_name", PERILOUS)
        variables["f" + PERILOUS] = variables.pop("f")
        source = self.write(variables, attributes={"history": PERILOUS})
        source = source.rename(self.folder / PERILOUS)
        out = self.regrid(source, source)
        self.assertEqual(out.file["f" + PERILOUS].long_name, PERILOUS)
        self.assertEqual(out.file.history.count(PERILOUS), 3)

    def test_an_output_has_the_name_that_was_given(self):
        done = self.launch("grid", "r6x4", "-o", PERILOUS)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual([path.name for path in self.folder.iterdir()], [PERILOUS])

    def test_messages_quote_it_on_one_line(self):
        source = self.write(SAMPLES["axes"])
        text = PERILOUS + "\n\x1b[2J"
        regrid = "regrid", source, "-o", "out.nc", "--to"
        xml = self.folder / "iodef.xml"
        xml.write_text(f"<simulation><context id='c' src='{PERILOUS}'/></simulation>")
        for arguments in ((text,), ("grid", text), ("check", text), ("check", xml),
                          ("grid", self.write_text(f"gridtype = {PERILOUS}")),
                          (*regrid, text), (*regrid, "r6x4", "--" + text),
                          *((*regrid, "r6x4", option, text) for option in
                            ("--vars", "--method", "--weights", "--from", "--deflate"))):
            with self.subTest(arguments):
                done = self.launch(*arguments)
                self.assertIn(done.returncode, (1, 2))
                self.assertIn(PERILOUS, done.stderr)
                self.assertRegex(done.stderr, r"\Aekman: [^\n\x1b]*\n\Z")
