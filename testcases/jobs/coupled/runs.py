"""Running the coupled example on coarse grids, and reading what its models keep: their ledgers of
heat, their saved states, and their output."""

import os
import shutil
from pathlib import Path
from xml.etree import ElementTree

import netCDF4
import numpy as np
from numpy.testing import assert_array_equal

import launcher
from launcher import mpi_job, new_folder, on_ranks

EXAMPLE = Path(__file__).parents[2] / "examples/coupled"
PROGRAMS = Path(os.environ["PROGRAMS"])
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
        self.folder = new_folder(test)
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
        programs = [on_ranks(ranks, PROGRAMS / program, *arguments)
                    for ranks, program, *arguments in layout]
        return launcher.run(mpi_job(*programs), self.folder)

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
