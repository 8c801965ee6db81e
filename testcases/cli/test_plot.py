"""ekman plot, judged by the pixels that it writes. $EKMAN is the program."""

import os
import re
import struct
import subprocess
import tempfile
import unittest
import zlib

import netCDF4
import numpy as np

from launcher import mpi_job, on_ranks

GREY = (176, 176, 176)
INK = (32, 32, 32)
GLOBE = (-180, 180, -90, 90)
LON = np.arange(5, 360, 10)
LAT = np.arange(-85, 90, 10)


def paeth(left, above, corner):
    estimate = left + above - corner
    return min((left, above, corner), key=lambda value: abs(estimate - value))


def unfilter(kind, row, above):
    """One row of a PNG, as an array of pixels, from its stored form and the row above."""
    if kind < 3:
        return (row, np.cumsum(row, axis=0), row + above)[kind] % 256
    made, above = [0, 0, 0], [0, 0, 0] + above.ravel().tolist()
    for stored, over, corner in zip(row.ravel().tolist(), above[3:], above):
        left = made[-3]
        if kind == 3:
            guess = (left + over) // 2
        else:
            guess = left if over == corner else paeth(left, over, corner)
        made.append((stored + guess) % 256)
    return np.reshape(made[3:], (-1, 3))


def decode(data):
    assert data[:8] == b"\x89PNG\r\n\x1a\n"
    width, height, depth, colour_type = struct.unpack(">IIBB", data[16:26])
    assert (depth, colour_type) == (8, 2)
    packed, at = b"", 8
    while at < len(data):
        size, name = struct.unpack(">I4s", data[at:at + 8])
        packed += data[at + 8:at + 8 + size] if name == b"IDAT" else b""
        at += size + 12
    rows = [np.zeros((width, 3), int)]
    for row in np.frombuffer(zlib.decompress(packed), np.uint8).reshape(height, -1).astype(int):
        rows.append(unfilter(row[0], row[1:].reshape(-1, 3), rows[-1]))
    return np.array(rows[1:])


class Picture:
    """Finds the map and the colour bar by their frames."""

    def __init__(self, data):
        self.data = data
        self.pixels = decode(data)
        ink = (self.pixels == INK).all(axis=2)
        lines = [y for y, row in enumerate(ink) if b"\1" * 40 in row.tobytes()]
        self.title = self.pixels[:lines[0] - 4]
        self.map = self.framed(ink, *lines[:2])
        self.bar = self.framed(ink, *lines[2:])[0] if len(lines) > 2 else None

    def framed(self, ink, top, bottom):
        left, right = np.flatnonzero(ink[top:bottom].all(axis=0))
        return self.pixels[top + 1:bottom, left + 1:right]

    def at(self, lon, lat, region=GLOBE):
        west, east, south, north = region
        height, width, _ = self.map.shape
        return tuple(self.map[int((north - lat) / (north - south) * height),
                              int((lon - west) / (east - west) * width)])

    def share(self, colour):
        """How far along the colour bar a colour is."""
        distances = np.abs(self.bar - colour).sum(axis=1)
        assert distances.min() < 12, f"{colour} is not on the colour bar"
        return distances.argmin() / (len(self.bar) - 1)


class PlotTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.input = os.path.join(folder.name, "in.nc")
        self.output = os.path.join(folder.name, "map.png")

    def write(self, values, lon=LON, lat=LAT, times=0, **attributes):
        """Writes the field `v`. The coordinates are axes, or both 2-D."""
        with netCDF4.Dataset(self.input, "w") as file:
            flat = np.ndim(lon) == 1
            shape = (len(lat), len(lon)) if flat else lon.shape
            horizontal = ("lat", "lon") if flat else ("y", "x")
            for name, length in zip(horizontal + ("time",), shape + (times,)):
                file.createDimension(name, length)
            for name, units, places in ("lon", "degrees_east", lon), ("lat", "degrees_north", lat):
                coordinate = file.createVariable(name, "f8", (name,) if flat else horizontal)
                coordinate.units = units
                coordinate[:] = places
            field = file.createVariable("v", "f8", ("time",) * (times > 0) + horizontal)
            field.setncatts({"coordinates": "lat lon", **attributes})
            field[:] = np.broadcast_to(values, field.shape)

    def run_plot(self, *words, launcher=()):
        result = subprocess.run(
            [*launcher, os.environ["EKMAN"], "plot", self.input, "-o", self.output, *words],
            capture_output=True, text=True, timeout=60)
        if "cannot plot" in result.stderr:
            self.skipTest("built without libpng")
        return result

    def plot(self, *words, width=320, launcher=()):
        result = self.run_plot("v", "--width", str(width), *words, launcher=launcher)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.said = result.stdout + result.stderr
        with open(self.output, "rb") as file:
            return Picture(file.read())

    def assert_share(self, picture, colour, share):
        self.assertAlmostEqual(picture.share(colour), share, delta=0.02)

    def write_polar_cap(self):
        x, y = np.meshgrid(np.linspace(-19, 19, 20), np.linspace(-19, 19, 20))
        lat = 90 - np.hypot(x, y)
        self.write(lat, np.degrees(np.arctan2(y, x)), lat)

    def test_a_moving_nest_is_drawn_where_it_is_at_that_time(self):
        lon, lat = np.meshgrid(np.arange(10.5, 16), np.arange(20.5, 24))
        with netCDF4.Dataset(self.input, "w") as file:
            for name, length in ("Time", 3), ("level", 2), ("south_north", 4), ("west_east", 6):
                file.createDimension(name, length)
            plane = "south_north", "west_east"
            steps = np.arange(3)[:, None, None]
            file.createVariable("XLONG", "f4", ("Time", *plane))[:] = lon + 30 * steps
            file.createVariable("XLAT", "f4", ("Time", *plane))[:] = lat - 10 * steps
            file.createVariable("v", "f4", ("Time", "level", *plane))[:] = 1
        for choice, step in ("level=1", 0), ("Time=1", 1), ("Time=-1", 2):
            self.plot("--at", choice)
            region = re.search(r"longitude (.*) to (.*), latitude (.*) to (.*)", self.said).groups()
            wanted = np.array([10, 16, 20, 24]) + np.array([30, 30, -10, -10]) * step
            np.testing.assert_allclose(np.float64(region), wanted, atol=0.05)

    def test_places_have_the_colours_of_their_values(self):
        self.write(LON + 4 * (LAT[:, None] + 85) - 5)
        picture = self.plot()
        self.assertEqual(picture.map.shape[1], 2 * picture.map.shape[0])
        for lon, lat in (5, -85), (-5, 85), (175, 5), (-175, 5), (95, -45):
            self.assert_share(picture, picture.at(lon, lat),
                              (lon % 360 + 4 * (lat + 85) - 5) / 1030)

    def test_colours_grow_lighter_with_the_value(self):
        self.write(LON)
        luminance = (self.plot().bar[::6] / 255) ** 2.2 @ (0.21, 0.72, 0.07)
        self.assertTrue((np.diff(luminance) > 0).all())

    def test_both_signs_put_white_at_zero(self):
        self.write(LAT[:, None] - 25)
        picture = self.plot()
        self.assertGreater(min(picture.at(0, 25)), 240)
        self.assert_share(picture, picture.at(0, 25), 0.5)
        self.assertEqual([np.argmax(picture.at(0, lat)) for lat in (-85, 85)], [2, 0])

    def test_missing_cells_are_grey(self):
        self.write(np.where((LON < 90) & (LAT[:, None] > 0), -999, LON), missing_value=-999.0)
        picture = self.plot()
        self.assertEqual(picture.at(45, 45), GREY)
        self.assertAlmostEqual((picture.map == GREY).all(axis=2).mean(), 1 / 8, delta=0.005)

    def test_at_chooses_a_slice_and_range_fixes_the_colours(self):
        self.write(np.reshape([1, 5, 9, 99], (4, 1, 1)), times=4)
        for words, share in ((), 0.1), (("--at", "time=2"), 0.9), (("--at", "time=-1"), 1):
            picture = self.plot("--range", "0,10", *words)
            self.assert_share(picture, picture.at(0, 0), share)
        self.assertIn("time[3]", self.said)

    def test_width_is_that_of_the_picture(self):
        self.write(LON)
        self.assertEqual(self.plot(width=451).pixels.shape[1], 451)

    def test_a_region_across_a_seam_fills_the_map(self):
        for west in -20, 160:
            self.write(np.arange(40), (west + 0.5 + np.arange(40)) % 360, np.arange(50.5, 70))
            picture = self.plot()
            self.assertIn(f"longitude {west} to {west + 40}, latitude 50 to 70", self.said)
            self.assertFalse((picture.map == GREY).all(axis=2).any())
            self.assert_share(picture, picture.at(30.5, 60, (0, 40, 50, 70)), 30 / 39)

    def test_a_region_round_a_pole_reaches_it(self):
        self.write_polar_cap()
        picture = self.plot()
        self.assertRegex(self.said, r"longitude -180 to 180, latitude 61\.\d+ to 90")
        for colour in picture.map[0]:
            self.assert_share(picture, colour, 1)

    def test_from_names_the_grid(self):
        self.write(LON)
        picture = self.plot("--from", "global_10")
        self.assert_share(picture, picture.at(-175, 0), 0)

    def test_a_constant_is_in_the_middle_of_the_bar(self):
        for value in 0, -273.15, 1e-30:
            self.write(value)
            picture = self.plot()
            self.assert_share(picture, picture.at(0, 0), 0.5)

    def test_a_missing_field_is_grey_with_a_warning(self):
        self.write(np.nan)
        picture = self.plot()
        self.assertTrue((picture.map == GREY).all())
        self.assertIsNone(picture.bar)
        self.assertIn("no finite values", self.said)

    def test_infinities_take_the_end_colours(self):
        for size in 1, 1.7e308:
            self.write(np.r_[-np.inf, np.linspace(-1, 1, 16) * size, np.inf][:, None])
            picture = self.plot()
            for lat, share in (-85, 0), (-25, 1 / 3), (85, 1):
                self.assert_share(picture, picture.at(0, lat), share)

    def test_any_other_character_is_one_placeholder(self):
        titles = []
        for name in "a\u00e9", "a\u6d77", "a\u00e9\u00e9":
            self.write(1, long_name=name)
            titles.append(self.plot().title.tobytes())
        self.assertEqual(titles[0], titles[1])
        self.assertNotEqual(titles[0], titles[2])

    def test_ranks_do_not_change_a_byte(self):
        self.write_polar_cap()
        launcher = mpi_job(on_ranks(3))
        self.assertEqual(self.plot().data, self.plot(launcher=launcher).data)

    def test_bad_input_gets_a_message_and_no_file(self):
        self.write(1, times=2)
        for words, status, message in (
                ("", 2, "needs its variable"),
                ("w", 1, "no variable 'w'"),
                ("lon", 1, "on a grid"),
                ("v --at time", 2, "DIM=INDEX"),
                ("v --at time=0.5", 2, "whole number"),
                ("v --at time=0 --at time=1", 2, "twice"),
                ("v --at time=2", 1, "from 0 to 1"),
                ("v --at lat=0", 1, "v has time"),
                ("v --range 3", 2, "two ascending numbers"),
                ("v --range 3,3", 2, "two ascending numbers"),
                ("v --range 0,inf", 2, "two ascending numbers"),
                ("v --width 10", 2, "from 320 to 8192")):
            with self.subTest(words):
                result = self.run_plot(*words.split())
                self.assertEqual(result.returncode, status)
                self.assertIn(message, result.stderr)
                self.assertEqual(os.listdir(os.path.dirname(self.output)), ["in.nc"])


if __name__ == "__main__":
    unittest.main()
