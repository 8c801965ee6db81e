"""Runs the example on coarse grids, and judges it by what the models themselves keep:
their ledgers of heat, their saved states, and their output."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

import netCDF4
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

EXAMPLE = Path(__file__).parents[2] / "examples/coupled"
PROGRAMS = Path(os.environ["PROGRAMS"])
ENVIRONMENT = {
    **os.environ,
    "MPIEXEC_TIMEOUT": "100",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}
DAY = 86400
DAYS = 6
OCEAN_STEPS_A_DAY = 4
AIR_STEPS_A_DAY = 12
COLUMNS, ROWS, SIDE = 36, 20, 5
NET, GROSS = 1, 2  # columns of the atmosphere's ledger; the ocean's has NET too


def separate(ocean_ranks, air_ranks):
    return [(ocean_ranks, "coupled_ocean"), (air_ranks, "coupled_atmosphere")]


def split(ocean_ranks, air_ranks):
    return [(ocean_ranks + air_ranks, "coupled_climate", str(ocean_ranks))]


def in_turns(ranks):
    return [(ranks, "coupled_climate")]


def servers(ranks):
    return [(ranks, "ekman", "server")]


def stored(path):
    """The bytes of each variable in a NetCDF file."""
    with netCDF4.Dataset(path) as file:
        file.set_auto_maskandscale(False)
        return {name: variable[...].tobytes() for name, variable in file.variables.items()}


class Run:
    """A folder with the example's XML, made coarse and short."""

    def __init__(self, test):
        self.test = test
        self.folder = Path(tempfile.mkdtemp())
        test.addCleanup(shutil.rmtree, self.folder)
        for path in EXAMPLE.glob("*.xml"):
            shutil.copy(path, self.folder)

        self.set_variables("run.xml", last_day=DAYS)
        self.set_variables("ocean.xml", columns=COLUMNS, rows=ROWS)
        self.set_variables("atmosphere.xml", side=SIDE)
        for model in "ocean", "atmosphere":
            self.set(f"{model}.xml", "domain[@id='lonlat']", grid="r24x12")
            self.set(f"{model}.xml", "field_definition", prec="8")
            self.set(f"{model}.xml", f"file[@id='{model}_monthly']", output_freq="2d")

    def edit(self, name, path, change):
        tree = ElementTree.parse(self.folder / name)
        change(tree.find(f".//{path}"))
        tree.write(self.folder / name)

    def set(self, name, path, **attributes):
        self.edit(name, path, lambda element: element.attrib.update(attributes))

    def add(self, name, path, xml):
        self.edit(name, path, lambda element: element.append(ElementTree.fromstring(xml)))

    def set_variables(self, name, **values):
        for variable, value in values.items():
            self.edit(name, f"variable[@id='{variable}']",
                      lambda element, text=str(value): setattr(element, "text", text))

    def launch(self, layout):
        words = [word for ranks, program, *arguments in layout
                 for word in (":", "-n", str(ranks), PROGRAMS / program, *arguments)]
        return subprocess.run([os.environ["MPIEXEC"], *words[1:]], cwd=self.folder, text=True,
                              env=ENVIRONMENT, stdin=subprocess.DEVNULL, capture_output=True,
                              check=False)

    def succeed(self, layout):
        result = self.launch(layout)
        self.test.assertEqual(result.returncode, 0, result.stderr)
        return self

    def ledger(self, model):
        return np.loadtxt(self.folder / f"{model}_heat.txt")

    def daily_heat(self, model, column=NET):
        ledger = self.ledger(model)
        return np.bincount(((ledger[:, 0] - 1) // DAY).astype(int), ledger[:, column])

    def state(self, model):
        steps = DAYS * (OCEAN_STEPS_A_DAY if model == "ocean" else AIR_STEPS_A_DAY)
        return np.fromfile(self.folder / f"{model}_state_{steps}.bin")

    def expect_bits_of(self, other, models=("ocean", "atmosphere")):
        for model in models:
            self.test.assertTrue(np.isfinite(other.state(model)).all())
            assert_array_equal(self.state(model).view(np.int64), other.state(model).view(np.int64))
            ours, theirs = (stored(run.folder / f"{model}_monthly.nc") for run in (self, other))
            self.test.assertEqual(len(theirs["time"]), 8 * DAYS // 2)
            self.test.assertEqual(ours.keys(), theirs.keys())
            self.test.assertEqual([name for name in ours if ours[name] != theirs[name]], [])


class Heat(unittest.TestCase):
    def gaps(self, run):
        """Relative, for each exchange. What the atmosphere loses in a day arrives in the next."""
        lost, gained = run.daily_heat("atmosphere")[:-1], run.daily_heat("ocean")[1:]
        self.assertEqual(len(gained), DAYS - 1)
        return abs(gained / lost - 1)

    def test_what_leaves_the_atmosphere_reaches_the_ocean_at_every_exchange(self):
        run = Run(self).succeed(separate(2, 3))
        self.assertLess(self.gaps(run).max(), 1e-13)

        _, gained, held = run.ledger("ocean").T
        assert_allclose(held[1:], held[:-1] + gained[1:], rtol=1e-14)

    def test_a_year_keeps_its_heat_and_has_seasons(self):
        run = Run(self)
        run.set_variables("run.xml", last_day=360)
        for model in "ocean", "atmosphere":
            run.set(f"{model}.xml", f"file[@id='{model}_monthly']", output_freq="1mo")
        run.succeed(in_turns(1))

        # The net flux passes through 0 in a year, so here the measure is all the heat that crossed.
        gaps = run.daily_heat("ocean")[1:] - run.daily_heat("atmosphere")[:-1]
        self.assertEqual(len(gaps), 359)
        self.assertLess(abs(gaps / run.daily_heat("atmosphere", GROSS)[:-1]).max(), 1e-14)

        with netCDF4.Dataset(run.folder / "ocean_monthly.nc") as file:
            sst, ice, north = file["sst"][:], file["ice_fraction"][:], file["lat"][:] > 0
        self.assertAlmostEqual(sst.min(), -1.8)
        self.assertAlmostEqual(sst.max(), 29, delta=3)
        march, september = ice[2], ice[8]
        self.assertGreater(march[north].sum(), 1.2 * september[north].sum())
        self.assertGreater(september[~north].sum(), 2 * march[~north].sum())

    def test_the_ledgers_show_the_gap_that_interpolation_leaves(self):
        run = Run(self)
        run.set("iodef.xml", "coupling[@to='ocean:heat_flux']", method="bilinear")
        self.assertGreater(self.gaps(run.succeed(separate(1, 1))).min(), 1e-4)


class SameBits(unittest.TestCase):
    def expect_same_bits(self, *layouts):
        reference = Run(self).succeed(separate(1, 1))
        for layout in layouts:
            with self.subTest(layout=layout):
                Run(self).succeed(layout).expect_bits_of(reference)


class Separate(SameBits):
    def test_the_same_bits_on_any_ranks_with_and_without_servers(self):
        self.expect_same_bits(separate(2, 3), separate(3, 2), separate(1, 1) + servers(1),
                              separate(2, 3) + servers(1), servers(2) + separate(3, 2))


class Split(SameBits):
    def test_one_program_with_split_ranks_gives_the_bits_of_two(self):
        self.expect_same_bits(split(1, 1), split(2, 3), split(3, 2) + servers(1))


class Turns(SameBits):
    def test_taking_turns_gives_the_bits_of_two_programs(self):
        self.expect_same_bits(in_turns(1), in_turns(3), in_turns(2) + servers(1))


class Restart(unittest.TestCase):
    def test_a_run_in_pieces_on_changing_ranks_equals_the_unbroken_one(self):
        unbroken = Run(self).succeed(separate(1, 1))
        run = Run(self)
        # Within the first period, at the end of one, and within one of coupling and of output.
        for last_day, layout in ((0.25, separate(2, 3)), (1, in_turns(2)),
                                 (3.5, separate(3, 2) + servers(1)), (DAYS, split(1, 2))):
            run.set_variables("run.xml", last_day=last_day)
            run.succeed(layout)
            run.set_variables("run.xml", continued="true")
        run.expect_bits_of(unbroken)
        self.assertEqual(run.ledger("ocean")[0, 0], 3.75 * DAY)


class Forced(unittest.TestCase):
    def test_the_ocean_alone_repeats_the_coupled_run_from_its_file(self):
        coupled = Run(self)
        coupled.set("ocean.xml", "file[@id='forcing']", enabled="true")
        coupled.succeed(separate(2, 1) + servers(1))

        forced = Run(self)
        shutil.copy(coupled.folder / "forcing.nc", forced.folder)
        shutil.copy(forced.folder / "forced.xml", forced.folder / "iodef.xml")
        forced.succeed([(3, "coupled_ocean")]).expect_bits_of(coupled, ["ocean"])


class Hangs(unittest.TestCase):
    def expect_report(self, run, layout, cause, field=r"\w+"):
        """The job fails with a line that names the field, both models and the cause."""
        result = run.launch(layout)
        self.assertNotEqual(result.returncode, 0)
        names = rf"(?=.*'ocean\b)(?=.*'atmosphere\b)(?=.*:{field}')"
        self.assertRegex(result.stderr, f"{names}.*{cause}")

    def test_a_model_that_was_never_launched(self):
        self.expect_report(Run(self), [(2, "coupled_ocean")] + servers(1), "was its model launched")

    def test_a_field_that_is_never_sent(self):
        run = Run(self)
        run.add("atmosphere.xml", "field_definition", '<field id="rain"/>')
        run.set("iodef.xml", "coupling[@to='ocean:heat_flux']", **{"from": "atmosphere:rain"})
        self.expect_report(run, separate(1, 2), "(did not|must) send", "rain")

    def test_models_that_end_at_different_dates(self):
        for model in "atmosphere", "ocean":
            with self.subTest(first_to_end=model):
                run = Run(self)
                run.add(f"{model}.xml", "variable_definition",
                        '<variable id="last_day">2</variable>')
                self.expect_report(run, separate(2, 1), f"'{model}' ended at 2001-01-03")

    def test_models_that_wait_for_each_other(self):
        for layout, cause in (separate(2, 2), "wait for each other"), (in_turns(2), "yet to send"):
            with self.subTest(layout=layout):
                run = Run(self)
                run.set("iodef.xml", "coupling_definition", lag="6h")
                self.expect_report(run, layout, cause, "heat_flux")


if __name__ == "__main__":
    unittest.main()
