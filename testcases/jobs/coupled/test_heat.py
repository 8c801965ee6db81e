"""The coupled example conserves heat, by the ledgers that its models keep."""
import unittest

import netCDF4
from numpy.testing import assert_allclose

from runs import DAYS, GROSS, Run, in_turns, separate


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
