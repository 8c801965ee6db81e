"""The budget bounds the buffers, and a slow server slows the model only when it is spent."""
import os
import re
import signal
import time

from jobs import Case, file, model, processes_under, servers


class Memory(Case):
    def peaks(self, said):
        found = re.search(r"at most (\S+) kB of \S+ kB on a rank, and (\S+) kB on a server", said)
        return float(found[1]), float(found[2])

    def test_a_field_larger_than_the_budget_is_written_within_it(self):
        said = self.succeed(model(2, nx=360, ny=180), servers(1), EKMAN_MEMORY="200kB")
        self.assert_holds("a.nc", 3)
        self.assertLessEqual(max(self.peaks(said)), 200)

    def test_models_and_servers_may_have_different_budgets(self):
        for mine, theirs in (64000, "100MB"), (100000000, "64kB"):
            self.succeed(model(2, nx=180, ny=90, memory=mine), servers(1), EKMAN_MEMORY=theirs)
            self.assert_holds("a.nc", 3)

    def test_a_server_that_stalls_holds_the_model_back_and_loses_nothing(self):
        job = self.start_and_hold(model(2, nx=90, ny=45, last=40, do="wait", at=1), servers(1),
                                  EKMAN_MEMORY="200kB")
        server = processes_under(job.pid, "server")[0]
        os.kill(server, signal.SIGSTOP)
        self.release()
        time.sleep(0.5)
        os.kill(server, signal.SIGCONT)
        self.assertLessEqual(max(self.peaks(self.end(job, True))), 200)
        self.assert_holds("a.nc", 40)

    def test_the_model_goes_on_while_the_budget_lasts(self):
        self.configure(a=file("a", sync_freq="1h"))
        job = self.start_and_hold(model(2, last=20, do="wait", at=1), servers(1))
        server = processes_under(job.pid, "server")[0]
        os.kill(server, signal.SIGSTOP)
        self.addCleanup(lambda: job.poll() is None and os.kill(server, signal.SIGCONT))
        self.release()
        self.wait_until((self.folder / "finishing").exists)
        os.kill(server, signal.SIGCONT)
        self.end(job, True)
        self.assert_holds("a.nc", 20)

    def test_a_budget_that_is_no_size_is_rejected(self):
        self.assert_fails(model(1), servers(1), saying="EKMAN_MEMORY.*not 'lots'",
                          EKMAN_MEMORY="lots")
