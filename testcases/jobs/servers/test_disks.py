"""What happens to files when a write fails, or the job is killed."""
import contextlib
import os
import signal

from jobs import Case, file, model, processes_under, servers

# Root obeys permissions only without this capability.
UNPRIVILEGED = ("setpriv", "--bounding-set=-dac_override") if os.geteuid() == 0 else ()


class WriteErrors(Case):
    def test_a_full_disk_is_named_and_synced_records_and_other_files_survive(self):
        self.configure(a=file("a", sync_freq="1h") + file("rare", output_freq="1d"))
        for count in 0, 1, 4:
            with self.subTest(servers=count):
                self.assert_fails(
                    model(2 + count, servers=count, nx=180, ny=90, last=12, file_limit=2000000),
                    saying="^ocean 1: a.nc: cannot write .*File too large", EKMAN_MEMORY="300kB")
                self.assert_holds("a.nc", 4, exactly=False)

    def test_a_full_disk_is_reported_to_the_model_while_it_runs(self):
        self.assert_fails(model(2, nx=180, ny=90, last=10**9),
                          servers(1, ("prlimit", "--fsize=20000000")), EKMAN_MEMORY="300kB",
                          saying="^ocean 1: a.nc: cannot write .*File too large")

    def test_the_job_fails_even_if_the_model_ignores_the_status(self):
        self.configure(a=file("a") + file("b"))
        job = self.start_and_hold(model(1, careless=1, do="wait", at=1), servers(1))
        (self.folder / "b.nc").mkdir()
        self.release()
        self.assertIn("ekman server: b.nc: cannot write it", self.end(job, False))
        self.assert_holds("a.nc", 3)

    def test_a_folder_that_is_forbidden_from_the_start_or_later(self):
        folder = self.folder / "out"
        folder.mkdir(0o555)
        self.configure(a=file("out/a"))
        refusal = "ocean 1: .*out/a.nc: cannot write it: Permission denied"
        self.assert_fails(model(2, UNPRIVILEGED), servers(1, UNPRIVILEGED), saying=refusal)

        folder.chmod(0o755)
        job = self.start_and_hold(model(2, UNPRIVILEGED, do="wait", at=1),
                                  servers(1, UNPRIVILEGED))
        folder.chmod(0o555)
        self.release()
        self.assertRegex(self.end(job, False), refusal)

    def test_two_contexts_cannot_write_one_file(self):
        self.configure(a=file("a"), b=file("a"))
        for count in 1, 2:
            self.assert_fails(model(1, contexts="ab", last=30), servers(count), EKMAN_MEMORY="64kB",
                              saying="^ocean 0: a.nc: cannot write it: another file definition")


class Kills(Case):
    def test_what_was_synced_survives_sigkill_and_is_continued(self):
        for count in 0, 1, 3:
            with self.subTest(servers=count):
                self.configure(a=file("a", compression_level=1))
                job = self.start_and_hold(model(2, nx=180, ny=90, save=3, do="wait", at=3),
                                          servers(count), EKMAN_MEMORY="300kB")
                for process in processes_under(job.pid, "server" if count else "at=3"):
                    with contextlib.suppress(ProcessLookupError):
                        os.kill(process, signal.SIGKILL)
                self.end(job, False)
                self.assert_holds("a.nc", 3)

                self.configure(a=file("a", compression_level=1, append="true"))
                self.succeed(model(1, nx=180, ny=90, last=5), servers(count))
                self.assert_holds("a.nc", 5)

    def test_sigterm_closes_files_that_were_never_synced(self):
        job = self.start_and_hold(model(1, nx=90, ny=45, last=40, do="wait", at=30), servers(1),
                                  EKMAN_MEMORY="64kB")
        os.kill(processes_under(job.pid, "server")[0], signal.SIGTERM)
        self.end(job, False)
        self.assert_holds("a.nc", 26, exactly=False)
