"""Scripts under a launcher, and ranks that are given different commands."""
import shlex
import unittest

import numpy as np

import shapes
from launcher import mpi_job, on_ranks, run
from support import EKMAN, Case, Output, axes, var


class Launches(Case):
    def constant(self, value):
        return self.write(axes(*shapes.global_axes(8, 4)),
                          f=var("lat lon", np.full((4, 8), float(value))))

    def script(self, ranks, text):
        return run(mpi_job(on_ranks(ranks, "sh", "-c", text.replace("EKMAN", shlex.quote(EKMAN)))),
                   self.folder)

    def assert_one_refusal(self, done, message):
        lines = [line for line in done.stderr.splitlines() if line.startswith("ekman")]
        self.assertEqual((done.returncode, len(lines)), (2, 1), done.stderr)
        self.assertRegex(lines[0], message)
        self.assertEqual(list(self.folder.glob("**/out*")), [])

    def test_a_script_on_one_rank_calls_the_command_many_times(self):
        names = " ".join(self.constant(value).name for value in (3, 4, 5))
        done = self.script(1, f"set -e; for f in {names};"
                              "do EKMAN regrid $f --to c2 -o out_$f; done;"
                              "EKMAN grid c2 | (EKMAN --version; cat)")
        self.assertEqual(done.returncode, 0, done.stderr)
        for value, name in enumerate(names.split(), 3):
            out = Output(self.folder / f"out_{name}", "")
            self.addCleanup(out.file.close)
            self.assert_close(out["f"], value)

    def test_a_second_call_on_several_ranks_is_explained(self):
        done = self.script(2, '[ -n "$OMPI_COMM_WORLD_RANK" ] || exit 77;'
                              "EKMAN grid c2 && EKMAN grid c3")
        if done.returncode == 77:
            self.skipTest("the launcher is not Open MPI's")
        self.assertEqual(done.returncode, 2, done.stderr)
        self.assertEqual(done.stdout.count("area:"), 1)
        self.assertIn("ekman: this is the second call", done.stderr)

    def test_ranks_with_different_arguments_are_refused(self):
        usual = "regrid", self.constant(1), "--to", "c2", "-o", "out.nc"
        for other, message in ((usual + ("--quiet",), "2 has '--quiet' where rank 0 has nothing"),
                               (("regrid", "--help"), "rank 2 has '--help'"),
                               ((), "rank 2 has nothing where rank 0 has 'regrid'")):
            done = run(mpi_job(on_ranks(2, EKMAN, *usual), on_ranks(1, EKMAN, *other)), self.folder)
            self.assert_one_refusal(done, message)

    def test_ranks_in_different_folders_do_not_mix_their_files(self):
        programs = []
        for value in 1, 2:
            (self.folder / str(value)).mkdir()
            self.constant(value).rename(self.folder / str(value) / "in.nc")
            programs.append(on_ranks(1, "env", "-C", value, EKMAN, "regrid", "in.nc", "--to", "c2",
                                     "-o", "out.nc"))
        self.assert_one_refusal(run(mpi_job(*programs), self.folder), "different files.*2/in.nc")


if __name__ == "__main__":
    unittest.main()
