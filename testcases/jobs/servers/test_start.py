"""Every way to launch models and servers writes the same bits."""
import time
from pathlib import Path

from jobs import EKMAN, Case, file, model, processes_under, servers
from launcher import run


class StartUp(Case):
    def test_servers_may_come_first_or_be_given_up_by_the_model(self):
        for programs in (servers(1), model(2)), (model(3, servers=1),), (model(3, servers=2),):
            with self.subTest(programs):
                self.assertIn("waiting for servers", self.succeed(*programs))
                self.assert_holds("a.nc", 3)
                (self.folder / "a.nc").unlink()

    def test_models_and_contexts_share_servers(self):
        self.configure(**{id: file(id) + file(id + "2", compression_level=1) for id in "abcd"})
        self.succeed(model(2, contexts="ab", last=5, nx=90), servers(2),
                     model(3, name="land", contexts="cd", apart=1, last=9), EKMAN_MEMORY="64kB")
        for id, steps in zip("abcd", (5, 5, 9, 9)):
            self.assert_holds(id + ".nc", steps, id)
            self.assert_holds(id + "2.nc", steps, id)

    def test_paths_are_those_of_the_model(self):
        (self.folder / "elsewhere").mkdir()
        self.succeed(model(1), ["-wdir", str(self.folder / "elsewhere"), *servers(1)])
        self.assert_holds("a.nc", 3)

    def test_a_context_without_files_lets_the_servers_go(self):
        self.configure(a="")
        self.succeed(model(2), servers(2))

    def test_a_server_needs_a_model_and_no_arguments(self):
        self.assert_fails(servers(2), saying="^ekman server: servers were launched without a model")
        self.assert_fails(model(1), servers(1) + ["iodef.xml"], saying="takes no arguments")
        alone = run([EKMAN, "server"], self.folder)
        self.assertEqual(alone.returncode, 2)
        self.assertIn("a server needs a model", alone.stderr)

    def test_an_idle_server_sleeps(self):
        job = self.start_and_hold(model(1, do="wait", at=2), servers(1))
        stat = Path(f"/proc/{processes_under(job.pid, 'server')[0]}/stat")
        states = []
        for _ in range(100):
            time.sleep(0.005)
            states.append(stat.read_text().rpartition(")")[2].split()[0])
        self.release()
        self.end(job, True)
        self.assertGreater(states.count("S"), 10)
