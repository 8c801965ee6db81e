"""Uses an installed Ekman from outside, as the manual says."""
import re

import netCDF4
import numpy as np

from launcher import MPIEXEC
from prefix import BUILD, CMAKE, COMPILERS, LANGUAGES, Installed, block


class Prefix(Installed):
    def run_the_guide(self, launch, start):
        """The model of the guide warms by 0.01 in each step."""
        (self.folder / "iodef.xml").write_text(block("model.md", "xml"))
        self.shell(f"rm -f daily*.nc; {MPIEXEC} {launch}")
        for name in ("daily.nc", "daily_coarse.nc"):
            with netCDF4.Dataset(self.folder / name) as file:
                means = file["sst"][...].mean(axis=(1, 2))
                np.testing.assert_allclose(means, start + np.array([0.125, 0.365]), rtol=1e-6)

    def test_the_program_finds_its_library_and_grids(self):
        self.assertNotIn(BUILD, self.shell("ldd $(command -v ekman)"))
        self.shell("ekman grid r36x18 -o in.nc")
        with netCDF4.Dataset(self.folder / "in.nc", "a") as file:
            file.createVariable("f", "f8", ("lat", "lon"))[...] = 3
        self.shell("ekman regrid in.nc -o out.nc --to cmip-1deg --vars f")
        with netCDF4.Dataset(self.folder / "out.nc") as file:
            np.testing.assert_allclose(file["f"][...], np.full((180, 360), 3))

    def test_the_models_of_the_guide_build_with_cmake(self):
        project = block("installing.md", "cmake")
        if "f90" not in LANGUAGES:
            project = re.sub(" Fortran|.*fortran_model.*", "", project)
        (self.folder / "CMakeLists.txt").write_text(project)
        for suffix, language in LANGUAGES.items():
            (self.folder / f"model.{suffix}").write_text(block("model.md", language))
        self.shell(f"{CMAKE} -S . -B build -DMPI_C_COMPILER={COMPILERS['c']} "
                   f"-DMPI_Fortran_COMPILER={COMPILERS['f90']} && {CMAKE} --build build")
        for language in LANGUAGES.values():
            self.run_the_guide(f"-n 3 build/{language}_model", 15 * (language == "fortran"))

    def test_they_build_with_pkg_config_and_run_with_a_server(self):
        for suffix in LANGUAGES:
            self.compile(block("model.md", LANGUAGES[suffix]), suffix)
            self.run_the_guide("-n 3 ./model : -n 1 ekman server", 15 * (suffix == "f90"))

    def test_the_examples_of_remapping_run(self):
        for suffix in LANGUAGES:
            page = {"c": "library.md", "f90": "fortran.md"}[suffix]
            self.compile(block(page, LANGUAGES[suffix]), suffix)
            self.assertRegex(self.shell(f"{MPIEXEC} -n 2 ./model"), r"\d")

    def test_the_man_page_has_every_command(self):
        page = (self.prefix / "share/man/man1/ekman.1").read_text()
        for command in ("regrid", "weights", "grid", "check", "plot", "server"):
            self.assertIn(f"EKMAN {command.upper()}", page)
        self.assertIn(r"\-\-min\-coverage", page)

    def test_bash_completes_commands_flags_and_methods(self):
        def complete(*words):
            return self.shell(
                f"source {self.prefix}/share/bash-completion/completions/ekman; "
                f"COMP_WORDS=({' '.join(words)}); COMP_CWORD={len(words) - 1}; "
                f"_ekman ekman {words[-1]} {words[-2]}; echo ${{COMPREPLY[*]}}").split()

        self.assertEqual(complete("ekman", "re"), ["regrid"])
        self.assertEqual(complete("ekman", "regrid", "--m"), ["--method", "--min-coverage"])
        self.assertEqual(complete("ekman", "weights", "--method", "bi"), ["bilinear", "bicubic"])
