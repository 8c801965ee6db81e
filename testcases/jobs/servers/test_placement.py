"""Who writes which file, and what the closing report says of it."""
from pathlib import Path

from jobs import Case, file, model, processes_under, servers


class Placement(Case):
    def test_a_group_of_servers_writes_one_file(self):
        for ranks, count, level in (1, 2, 0), (3, 3, 0), (2, 3, 2):
            with self.subTest(ranks=ranks, servers=count, deflate=level):
                self.configure(a=file("a", compression_level=level, sync_freq="2h"))
                said = self.succeed(model(ranks, nx=181, ny=91), servers(count),
                                    EKMAN_MEMORY="300kB")
                self.assertIn(f"({count} servers)", said)
                self.assert_holds("a.nc", 3)

    def test_a_file_of_a_group_is_continued(self):
        self.succeed(model(2, nx=181, ny=91), servers(3), EKMAN_MEMORY="300kB")
        self.configure(a=file("a", append="true"))
        said = self.succeed(model(1, nx=181, ny=91, last=5), servers(2), EKMAN_MEMORY="900kB")
        self.assertNotIn("(2 servers)", said)
        self.assert_holds("a.nc", 5)

    def test_files_are_spread_by_volume(self):
        rare = "".join(file(name, output_freq="3h") for name in "xyz")
        self.configure(a=rare + file("a"))
        job = self.start_and_hold(model(1, save=3, do="wait", at=3), servers(2))
        held = [sorted(path.resolve().stem for path in Path(f"/proc/{server}/fd").iterdir()
                       if path.resolve().suffix == ".nc")
                for server in processes_under(job.pid, "server")]
        self.release()
        self.end(job, True)
        self.assertCountEqual(held, [["a"], ["x", "y", "z"]])

    def test_the_report_has_time_bytes_buffers_and_advice(self):
        said = self.succeed(model(2), servers(1))
        size = (self.folder / "a.nc").stat().st_size
        self.assertRegex(said, r"context 'a' spent \S+ s of \S+ s in Ekman .* waiting for servers")
        self.assertIn(f"a: {size / 1e3:.3g} kB in 1 file", said)
        self.assertRegex(said, r"buffers took at most .* of 320 MB on a rank.*; more servers would")
