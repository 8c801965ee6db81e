"""The coupled example can be stopped and continued at any step."""
import unittest

from runs import DAY, DAYS, Run, in_turns, separate, servers, split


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
