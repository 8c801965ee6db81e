"""Forcing from files as other programs write them, compared with closed forms."""
import os
import subprocess
import unittest

import netCDF4
import numpy as np

from jobs import CONTEXT, Case, model, servers

SPIN = np.array([3.0, -4.0, 5.0])
TILT = np.radians(-60)
ROTATION = np.array([[np.cos(TILT), 0, np.sin(TILT)], [0, 1, 0], [-np.sin(TILT), 0, np.cos(TILT)]])


class Frame:
    """Points on axes, with their directions. If turned, the axes are those of a rotated pole."""

    def __init__(self, x, y, turned=True):
        self.x, self.y, self.turned = x, y, turned
        lon, lat = np.radians(np.meshgrid(x, y))
        turn = ROTATION.T if turned else np.eye(3)
        self.points = np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon),
                                np.sin(lat)], -1) @ turn
        self.along = np.stack([-np.sin(lon), np.cos(lon), 0 * lon], -1) @ turn
        self.lon = np.degrees(np.arctan2(self.points[..., 1], self.points[..., 0]))
        self.lat = np.degrees(np.arcsin(self.points[..., 2]))

    def wind(self, component):
        """Of a solid body that spins."""
        direction = np.cross(self.points, self.along) if component else self.along
        return (np.cross(SPIN, self.points) * direction).sum(-1)

    def height(self):
        return self.points @ SPIN


GLOBE = Frame(np.arange(0, 360, 2.0), np.arange(90, -91, -2.0), turned=False)
CAP = Frame(np.arange(-40, 41, 2.0), np.arange(-10, 61, 2.0))  # it has the North Pole
U_POINTS = Frame(np.arange(-19, 20, 2.0), np.arange(20, 41, 2.0))
V_POINTS = Frame(np.arange(-20, 19, 2.0), np.arange(21, 42, 2.0))


class Reading(Case):
    def write(self, name, frames, standard_names=(), **variables):
        """A variable has a record for each of its arrays. Several frames make the grid move."""
        first = frames[0]
        with netCDF4.Dataset(self.folder / name, "w") as dataset:
            for dimension, length in ("time", None), ("y", first.y.size), ("x", first.x.size):
                dataset.createDimension(dimension, length)
            for axis, line, units in ("lon", "x", "degrees_east"), ("lat", "y", "degrees_north"):
                if first.turned:
                    lead = ("time",) if len(frames) > 1 else ()
                    places = dataset.createVariable(axis, "f8", (*lead, "y", "x"))
                    places[:] = np.squeeze([getattr(frame, axis) for frame in frames])
                else:
                    places = dataset.createVariable(line, "f8", (line,))
                    places[:] = getattr(first, line)
                places.units = units
            for number, (key, records) in enumerate(variables.items()):
                variable = dataset.createVariable(key, "f8", ("time", "y", "x"), fill_value=1e20)
                variable[:] = np.ma.masked_invalid(records)
                if first.turned:
                    variable.coordinates = "lon lat"
                if standard_names:
                    variable.standard_name = standard_names[number]

    def describe(self, files, *fields):
        for name, frame in ("U", U_POINTS), ("V", V_POINTS), ("cap", CAP):
            self.write(f"{name}.nc", [frame], depth=[frame.lon])
        entries = "".join(f'<field field_ref="{field}" name="{field}" operation="instant" '
                          'prec="8"/>' for field in fields)
        context = CONTEXT.format(id="a", files=f'{files}<file id="out">{entries}</file>')
        domains = "".join(f'<domain id="{name}" grid="{name}.nc"/>' for name in ("U", "V", "cap"))
        domains += '<domain id="r" grid="r360x180"/>'
        context = context.replace("<domain_definition>", f"<domain_definition>{domains}")
        (self.folder / "iodef.xml").write_text(f"<simulation>{context}</simulation>")

    def read(self, files, *fields, steps=1):
        """The fields by step, which are the same bits on one rank and on three with servers."""
        self.describe(files, *fields)
        runs = []
        for ranks, serving in (1, 0), (3, 2):
            self.said = self.succeed(model(ranks, last=steps), servers(serving))
            with netCDF4.Dataset(self.folder / "out.nc") as dataset:
                runs.append([dataset[field][:].filled(np.nan) for field in fields])
        for alone, spread in zip(*runs):
            self.assertEqual(alone.tobytes(), spread.tobytes())
        return runs[0]

    def test_a_wind_from_two_files_is_rotated_to_a_staggered_grid_across_the_pole(self):
        self.write("u.nc4", [GLOBE], u=[GLOBE.wind(0), 3 * GLOBE.wind(0)])
        self.write("v_2000", [GLOBE], v=[scale * GLOBE.wind(1) for scale in (1, 2, 3)])
        shared = 'vector="u,v" to_directions="along_grid" method="bilinear"'
        u, v = self.read(f"""
            <file mode="read" name="u.nc4" output_freq="2h">
              <field id="u" domain_ref="U" time_interpolation="linear" {shared}/></file>
            <file mode="read" name="v_2000"><field id="v" domain_ref="V" {shared}/></file>""",
                         "u", "v", steps=2)
        within = np.s_[:, 1:-1]  # at the rim, a row's direction is known less well
        for step in 1, 2:
            for values, wind in (u, U_POINTS.wind(0)), (v, V_POINTS.wind(1)):
                np.testing.assert_allclose(values[step - 1][within], (step + 1) * wind[within],
                                           atol=0.02)

    def test_gathered_points_are_read_on_their_full_grid(self):
        self.write("in.nc", [CAP])
        land = np.flatnonzero(CAP.height() > 4)
        with netCDF4.Dataset(self.folder / "in.nc", "a") as dataset:
            dataset.createDimension("land", land.size)
            dataset.createVariable("land", "i4", ("land",))[:] = land
            dataset["land"].compress = "y x"
            dataset.createVariable("h", "f8", ("time", "land"))[:] = [CAP.height().ravel()[land]]
        height, = self.read("""<file mode="read" name="in">
                                 <field id="h" domain_ref="cap" operation="once"/></file>""", "h")
        self.assertTrue(0 < land.size < CAP.lon.size)
        np.testing.assert_array_equal(height[0], np.where(CAP.height() > 4, CAP.height(), np.nan))

    def test_standard_names_say_that_a_wind_follows_its_grid(self):
        files = """<file mode="read" name="in"><field_group vector="u,v" operation="once"
                     method="bilinear" domain_ref="r"><field id="u"/><field id="v"/>
                   </field_group></file>"""
        self.write("in.nc", [CAP], ("x_wind", "y_wind"), u=[CAP.wind(0)], v=[CAP.wind(1)])
        target = Frame(np.arange(360.0), np.arange(-89.5, 90), turned=False)
        inside = np.abs(target.lat - 80) < 10
        for component, values in enumerate(self.read(files, "u", "v")):
            np.testing.assert_allclose(values.reshape(inside.shape)[inside],
                                       target.wind(component)[inside], atol=0.01)
        self.assertNotIn("warning", self.said)

        self.write("in.nc", [CAP], u=[CAP.wind(0)], v=[CAP.wind(1)])
        self.assertIn("nothing says which way u and v point", self.succeed(model(1)))
        self.write("in.nc", [CAP], ("y_wind", "x_wind"), u=[CAP.wind(1)], v=[CAP.wind(0)])
        self.assert_fails(model(1), saying="the eastward or x component comes first")

    def test_a_vector_on_its_own_points_is_copied(self):
        self.write("u.nc", [U_POINTS], u=[U_POINTS.wind(0)])
        self.write("v.nc", [V_POINTS], v=[V_POINTS.wind(1)])
        shared = ('vector="u,v" from_directions="along_grid" to_directions="along_grid" '
                  'operation="once"')
        u, v = self.read(f"""
            <file mode="read" name="u"><field id="u" domain_ref="U" {shared}/></file>
            <file mode="read" name="v"><field id="v" domain_ref="V" {shared}/></file>""", "u", "v")
        np.testing.assert_array_equal(u.ravel(), U_POINTS.wind(0).ravel())
        np.testing.assert_array_equal(v.ravel(), V_POINTS.wind(1).ravel())

    def test_a_grid_that_moves_is_followed(self):
        nests = [Frame(np.arange(-12, 13.0) + shift, np.arange(10, 35.0)) for shift in (0, -20, 20)]
        self.write("in.nc", nests, h=[nest.height() for nest in nests])
        heights, = self.read("""<file mode="read" name="in">
            <field id="h" domain_ref="cap" method="bilinear"/></file>""", "h", steps=2)
        x, y = np.meshgrid(CAP.x, CAP.y)
        for values, shift in zip(heights, (-20, 20)):
            inside = (np.abs(x - shift) <= 12) & (np.abs(y - 22) <= 12)
            np.testing.assert_array_equal(np.isfinite(values), inside)
            np.testing.assert_allclose(values[inside], CAP.height()[inside], atol=0.01)

    def test_a_grid_that_moves_saves_weights_for_each_place(self):
        nests = [Frame(np.arange(-12, 13.0) + shift, np.arange(10, 35.0)) for shift in (0, -20, 20)]
        self.write("in.nc", nests, h=[nest.height() for nest in nests])
        entry = """<file mode="read" name="in">
            <field id="h" domain_ref="cap" method="bilinear" {}/></file>"""
        self.describe(entry.format('write_weight="true" weight_filename="w.nc"'), "h")
        self.assert_fails(model(1), saying="its weights cannot all be in one file")

        computed, = self.read(entry.format('write_weight="true"'), "h", steps=2)
        self.assertEqual(len(list(self.folder.glob("ekman_weights_bilinear_*.nc"))), 3)
        saved, = self.read(entry.format('mode="read"'), "h", steps=2)
        self.assertEqual(saved.tobytes(), computed.tobytes())

    def test_interpolate_domain_gives_a_staggered_vector_the_bits_of_the_command(self):
        """Both components have a hole, and the last column of u repeats its first."""
        frames = {"u": Frame(np.arange(0, 361, 10.0), np.arange(-55, 56, 10.0)),
                  "v": Frame(np.arange(5, 360, 10.0), np.arange(-50, 51, 10.0))}
        with netCDF4.Dataset(self.folder / "in.nc", "w") as dataset:
            for component, (name, frame) in enumerate(frames.items()):
                wind = frame.wind(component)
                wind[3:6, 10:14] = wind[:, 0] = np.nan
                plane = [dataset.createDimension(f"{axis}_{name}", length).name
                         for axis, length in zip("yx", wind.shape)]
                for axis, units in ("lon", "degrees_east"), ("lat", "degrees_north"):
                    dataset.createVariable(f"{axis}_{name}", "f8", plane).units = units
                    dataset[f"{axis}_{name}"][:] = getattr(frame, axis)
                variable = dataset.createVariable(name, "f8", plane, fill_value=1e20)
                variable.coordinates = f"lon_{name} lat_{name}"
                variable[:] = np.ma.masked_invalid(wind)
        subprocess.run([os.environ["EKMAN"], "regrid", "in.nc", "-o", "command.nc", "--quiet",
                        "--to", "r36x18", "--method", "bilinear", "--fill", "nearest",
                        "--vector", "u,v:grid"], cwd=self.folder, check=True, timeout=60)

        results = self.read("""</file_definition><domain_definition>
              <domain id="at_u"/><domain id="at_v"/><domain id="regular" grid="r36x18">
                <interpolate_domain method="bilinear" fill="nearest"/></domain>
            </domain_definition><field_definition>
              <field_group vector="u,v" from_directions="along_grid" domain_ref="regular">
                <field id="east" field_ref="u"/><field id="north" field_ref="v"/></field_group>
            </field_definition><file_definition output_freq="1h">
              <file mode="read" name="in"><field_group operation="once">
                <field id="u" domain_ref="at_u"/><field id="v" domain_ref="at_v"/>
              </field_group></file>""", "east", "north")
        with netCDF4.Dataset(self.folder / "command.nc") as dataset:
            for name, values in zip("uv", results):
                self.assertTrue(np.isfinite(values).all())
                self.assertEqual(values.tobytes(), dataset[name][:].filled(np.nan).tobytes())

    def write_dates(self, variable, records, calendar=None, **texts):
        """Record n holds n."""
        self.write("in.nc", [CAP], **{variable: [n + 0 * CAP.lon for n in range(records)]})
        with netCDF4.Dataset(self.folder / "in.nc", "a") as dataset:
            dataset.createDimension("receivers", 24)
            if calendar:
                dataset.config_calendar_type = calendar
            for name, dates in texts.items():
                dataset.createVariable(name, "S1", ("time", "receivers"))[:] = [
                    np.frombuffer(date.encode().ljust(24, b"\0"), "S1") for date in dates]
        return f"""<file mode="read" name="in" output_freq="_reset_">
            <field id="h" name="{variable}" domain_ref="cap"/></file>"""

    def test_dates_that_are_spelt_out_choose_the_records(self):
        hours = [f"2000-01-01_{hour:02}:00:00" for hour in (0, 2, 3, 9)]
        for variable, texts, records in (
                ("T2", {"Times": hours[:3]}, [0, 1, 2]),
                ("timeDaily_avg_ssh", {"xtime": hours[1:], "xtime_startDaily": hours[:3],
                                       "xtime_endDaily": [f"{hour}  " for hour in hours[1:]]},
                 [0, 0, 1]),
                ("timeDaily_avg_ssh",
                 {"xtime_startDaily": ["1999-12-31_02:00:00", hours[1], "2000-01-02_02:00:00"],
                  "xtime_endDaily": [f"2000-01-0{day}_00:00:00" for day in (1, 2, 3)]},
                 [1, 1, 1])):
            values, = self.read(self.write_dates(variable, 3, **texts), "h", steps=3)
            self.assertEqual(values.reshape(3, -1)[:, 0].tolist(), records)

    def test_a_text_that_is_no_date_of_its_calendar_is_rejected(self):
        dates = ["2000-01-01_00:00:00", "2000-02-29_00:00:00"]
        self.describe(self.write_dates("ssh", 2, "gregorian_noleap", xtime=dates), "h")
        self.assert_fails(model(1), saying="in.nc: xtime has no date at record 1")

    @unittest.skipIf(os.environ.get("EKMAN_HAS_PROJ") == "0", "built without PROJ")
    def test_a_crs_says_what_map_a_file_is_on(self):
        metres = np.arange(-2e6, 2.01e6, 5e4)
        with netCDF4.Dataset(self.folder / "in.nc", "w") as dataset:
            for axis in "xy":
                dataset.createDimension(axis, metres.size)
                line = dataset.createVariable(axis, "f8", (axis,))
                line.setncatts({"units": "m", "standard_name": f"projection_{axis}_coordinate"})
                line[:] = metres
            dataset.createVariable("h", "f8", ("y", "x"))[:] = np.meshgrid(metres, metres)[0]
        entry = """<file mode="read" name="{}" {}><field id="h" name="{}" domain_ref="cap"
            method="bilinear" operation="once"/></file>"""
        self.describe(entry.format("in", "", "h"), "h")
        self.assert_fails(model(1), saying="or in the crs of a <file>")
        self.describe(entry.format("cap", 'crs="EPSG:3413"', "depth"), "h")
        self.assert_fails(model(1), saying="crs is for coordinates on a map")

        polar = entry.format("in", 'crs="+proj=stere +lat_0=90 +R=6e6"', "h")
        values = self.read(polar, "h")[0].reshape(CAP.lat.shape)
        x = 12e6 * np.tan(np.radians(90 - CAP.lat) / 2) * np.sin(np.radians(CAP.lon))
        np.testing.assert_allclose(values[CAP.lat > 73], x[CAP.lat > 73], atol=100)

    def test_a_copy_ignores_wrong_coordinates(self):
        self.write("in.nc", [Frame(CAP.x + 10, CAP.y)], h=[CAP.height()])
        entry = """<file mode="read" name="in">
            <field id="h" domain_ref="cap" operation="once" method="copy" {}/></file>"""
        values, = self.read(entry.format(""), "h")
        np.testing.assert_array_equal(values.ravel(), CAP.height().ravel())
        self.describe(entry.format('fill="nearest"'), "h")
        self.assert_fails(model(1), saying="fill needs another method than copy")

    def test_the_error_for_points_without_corners_names_suitable_methods(self):
        with netCDF4.Dataset(self.folder / "in.nc", "w") as dataset:
            dataset.createDimension("site", CAP.lon.size)
            for name, units in ("lon", "degrees_east"), ("lat", "degrees_north"):
                dataset.createVariable(name, "f8", ("site",)).units = units
                dataset[name][:] = getattr(CAP, name).ravel()
            dataset.createVariable("h", "f8", ("site",)).coordinates = "lon lat"
        self.describe("""<file mode="read" name="in">
            <field id="h" domain_ref="U" operation="once"/></file>""", "h")
        self.assert_fails(model(1), saying=r"iodef.xml:\d+: field 'h'.*no cell corners.*method=")

    def test_a_mask_that_changes_is_left_out_or_filled(self):
        self.write("in.nc", [GLOBE],
                   ice=[np.where(GLOBE.lat > edge, edge, np.nan) for edge in (0, 71, 51)])
        plain, filled = self.read("""<file mode="read" name="in">
            <field_group name="ice" domain_ref="cap" method="nearest">
              <field id="plain"/><field id="filled" fill="nearest"/>
            </field_group></file>""", "plain", "filled", steps=2)
        self.assertRegex(self.said, r"it waited \d+\.\d\d s for the records that it read")
        for step, edge in enumerate((71, 51)):
            clear = np.abs(CAP.lat - edge) > 0.1
            np.testing.assert_array_equal(plain[step][clear],
                                          np.where(CAP.lat > edge, edge, np.nan)[clear])
            np.testing.assert_array_equal(filled[step], edge)
