"""A copy of the installed examples builds against the installed Ekman, and its programs run."""
import os
import re
import shutil

import netCDF4
import numpy as np

from launcher import MPIEXEC
from prefix import CMAKE, COMPILERS, Installed

DAY = 86400


class Examples(Installed):
    def build(self):
        shutil.copytree(self.prefix / "share/doc/ekman/testcases/examples", self.folder / "copy")
        self.shell(f"{CMAKE} -S copy -B build -DMPI_C_COMPILER={COMPILERS['c']} "
                   f"-DMPI_Fortran_COMPILER={COMPILERS['f90']} "
                   f"-DNetCDF_LIBRARY={os.environ['NETCDF_LIBRARY']} "
                   f"-DNetCDF_INCLUDE_DIR={os.environ['NETCDF_INCLUDE_DIR']} "
                   f"&& {CMAKE} --build build")

    def read(self, path, name):
        with netCDF4.Dataset(self.folder / path) as file:
            return file[name][...]

    def check_regrid(self):
        self.shell("build/bin/demo_input in.nc && ekman regrid in.nc -o out.nc --to r36x18")
        source, result = self.read("in.nc", "tos"), self.read("out.nc", "tos")
        self.assertEqual(result.shape, (len(source), 18, 36))
        self.assertTrue(source.min() <= result.min() < result.max() <= source.max())

    def check_output(self):
        self.shell(f"cd copy/output && {MPIEXEC} -n 2 ../../build/bin/reference_model 2")
        j, i = np.ogrid[:6, :12]
        np.testing.assert_array_equal(self.read("copy/output/out.nc", "pr"),
                                      [1 + (3 * i + 5 * j + 4) % 11])

    def check_coupled(self):
        run = self.folder / "copy/coupled/run.xml"
        run.write_text(re.sub(r'("last_day"[^>]*>)[^<]*', r"\g<1>2", run.read_text()))
        self.shell(f"cd copy/coupled && {MPIEXEC} -n 1 ../../build/bin/coupled_ocean "
                   ": -n 1 ../../build/bin/coupled_atmosphere")
        air, ocean = (np.loadtxt(run.with_name(f"{model}_heat.txt"))
                      for model in ("atmosphere", "ocean"))

        # What the atmosphere loses in the first day reaches the ocean in the second.
        np.testing.assert_allclose(ocean[ocean[:, 0] > DAY, 1].sum(),
                                   air[air[:, 0] <= DAY, 1].sum(), rtol=1e-12)

    def test_a_copy_builds_and_runs(self):
        self.build()
        self.check_regrid()
        if COMPILERS["f90"]:
            self.check_output()
            self.check_coupled()
