"""The example's ocean can run alone, forced by the fluxes of a coupled run."""
import shutil
import unittest

from runs import Run, separate, servers


class Forced(unittest.TestCase):
    def test_the_ocean_alone_repeats_the_coupled_run_from_its_file(self):
        coupled = Run(self)
        coupled.set("ocean.xml", "file[@id='forcing']", enabled="true")
        coupled.succeed(separate(2, 1) + servers(1))

        forced = Run(self)
        shutil.copy(coupled.folder / "forcing.nc", forced.folder)
        shutil.copy(forced.folder / "forced.xml", forced.folder / "iodef.xml")
        forced.succeed([(3, "coupled_ocean")]).expect_bits_of(coupled, ["ocean"])
