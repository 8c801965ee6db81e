"""Runs Fortran programs, and judges how they end and the files that they write."""

import os
import shutil
from pathlib import Path

import netCDF4
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from launcher import InFolder, mpi_job, on_ranks, run

PROGRAMS = Path(os.environ["PROGRAMS"])
EXAMPLE = Path(__file__).parents[1] / "examples/output"


class Case(InFolder):
    def launch(self, ranks, *command):
        return run(mpi_job(on_ranks(ranks, *command)) if ranks else command, self.folder)

    def succeed(self, ranks, *command):
        result = self.launch(ranks, *command)
        self.assertEqual(result.returncode, 0, result.stderr)


class Stopping(Case):
    def expect_one_message(self, ranks, how, words):
        result = self.launch(ranks, PROGRAMS / "fortran_stopping", how)
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertNotIn("went on", result.stdout)
        messages = [line for line in result.stderr.splitlines() if line.startswith("ekman: ")]
        self.assertEqual(len(messages), 1, result.stderr)
        self.assertIn(words, messages[0])

    def test_without_mpi(self):
        self.expect_one_message(0, "serial", "no such grid")

    def test_a_collective_failure_is_printed_once(self):
        self.expect_one_message(1, "collective", "no such grid")
        self.expect_one_message(3, "collective", "no such grid")

    def test_one_rank_ends_those_that_wait_for_it(self):
        self.expect_one_message(3, "last-rank", "not -5")


class Remapper(Case):
    def write_grid(self):
        """Writes a masked tripolar grid whose last two columns repeat the first two."""
        self.succeed(0, os.environ["EKMAN"], "grid", "tripolar16x10", "--layout", "scrip", "-o",
                     "plain.nc")
        cells = np.arange(160).reshape(10, 16)[:, np.arange(18) % 16].ravel()
        with (netCDF4.Dataset(self.folder / "plain.nc") as plain,
              netCDF4.Dataset(self.folder / "grid.nc", "w") as grid):
            for name, size in ("grid_size", 180), ("grid_corners", 4), ("grid_rank", 2):
                grid.createDimension(name, size)
            grid.createVariable("grid_dims", "i4", "grid_rank")[:] = 18, 10
            grid.createVariable("grid_imask", "i4", "grid_size")[:] = cells % 7 != 3
            for name in "center_lon", "center_lat", "corner_lon", "corner_lat":
                old = plain[f"grid_{name}"]
                new = grid.createVariable(old.name, "f8", old.dimensions)
                new.units = old.units
                new[:] = old[:][cells]

    def write_fields(self):
        """The first column is missing, and has its values in the halo only."""
        fields = np.random.default_rng(1).normal(size=(2, 2, 10, 18))
        fields[..., 0] = fields[:, 1, 3:6] = 1e20
        for path, kind in ("double.nc", "f8"), ("float.nc", "f4"):
            with netCDF4.Dataset(self.folder / path, "w") as file:
                for name, size in ("level", 2), ("y", 10), ("x", 18):
                    file.createDimension(name, size)
                for name, field in zip("uv", fields):
                    file.createVariable(name, kind, ("level", "y", "x"), fill_value=1e20)[:] = field
                    field.tofile(self.folder / f"{name}.bin")

    def test_scalars_and_vectors_have_the_bits_of_the_command(self):
        self.write_grid()
        self.write_fields()
        for ranks in 1, 3:
            self.succeed(ranks, PROGRAMS / "fortran_remapper")
            for kind, name, has_gaps in (("scalar", "u", True), ("scalar", "u_coverage", False),
                                         ("vector", "u", False), ("vector", "v", False)):
                with (self.subTest(ranks=ranks, kind=kind, name=name),
                      netCDF4.Dataset(self.folder / f"{kind}.nc") as file):
                    expected = file[name][:].ravel()
                    self.assertEqual(np.ma.is_masked(expected), has_gaps)
                    found = np.fromfile(self.folder / f"{kind}_{name}.bin")
                    assert_array_equal(found, expected.filled(1e20))


class Output(Case):
    def expect_step(self, name, step):
        level, row, column = np.ogrid[1:4, 1:3, 1:5]
        values = column + 10 * row + 100 * level + 1000 * step
        with netCDF4.Dataset(self.folder / name) as file:
            file.set_auto_mask(False)
            assert_array_equal(file["with_halo"][:], [values[0]])
            assert_array_equal(file["on_land"][:], np.where(column % 3 == 1, values[0], -99))
            assert_array_equal(file["single"][:], [values])
            assert_array_equal(file["strided"][:], [values])
            assert_array_equal(file["number"][:].ravel(), [step])
            assert_array_equal(file["depth"][:], [5, 15, 30])
            assert_array_equal(file[file["depth"].bounds][:], [[0, 10], [10, 20], [20, 40]])

    def test_halos_land_points_sections_and_scalars_reach_the_file(self):
        shutil.copy(Path(__file__).with_name("iodef.xml"), self.folder)
        for ranks in 1, 3:
            with self.subTest(ranks=ranks):
                self.succeed(ranks, PROGRAMS / "fortran_output")
                self.expect_step("fields.nc", 2)
                self.expect_step("continued.nc", 4)

    def test_the_reference_model_runs_with_more_ranks_than_rows_or_columns(self):
        shutil.copy(EXAMPLE / "iodef.xml", self.folder)
        self.succeed(9, os.environ["MODEL"], "2")
        with netCDF4.Dataset(self.folder / "out.nc") as file:
            file.set_auto_mask(False)
            j, i = np.ogrid[:6, :12]
            assert_array_equal(file["pr"][0], 1 + (3 * i + 5 * j + 4) % 11)
            j, i = np.ogrid[:5, :8]
            sst = 15 + 0.5 * i - j + 3 * np.sin(0.3 * i * j + 1.2)
            assert_allclose(file["sst"][0], np.where((i + 3 * j) % 7 == 2, 1e20, sst), 1e-14)
            cell = np.arange(20)
            assert_allclose(file["wind"][0], 8 + 0.3 * cell + 4 * np.cos(1.1 * cell + 1.6), 1e-14)
