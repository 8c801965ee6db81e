"""A failure gives one message and an exit status, and leaves no file behind."""
import resource
import signal
import subprocess
import time

import netCDF4
import numpy as np

import shapes
from launcher import TIMEOUT
from support import EKMAN, Case, axes, centres, noise, var

LON, LAT = shapes.regular_axes(12, 6)


class Failures(Case):
    def valid(self, storage=None, **options):
        field = var("time lat lon", noise(9, 6, 12), storage)
        return self.write(axes(LON, LAT), f=field, **options)

    def test_truncated_files_of_every_format(self):
        for format in "NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA", "NETCDF4":
            path = self.valid(format=format)
            self.regrid(path, "r6x4")
            whole = path.read_bytes()
            for length in 0, 3, 40, len(whole) // 2, len(whole) - 1:
                with self.subTest(format=format, length=length):
                    path.write_bytes(whole[:length])
                    self.assert_refused(path, "r6x4", saying=path.name)

    def test_input_that_is_not_netcdf(self):
        for path in self.write_text("<html>Not Found</html>"), self.folder / "absent", self.folder:
            self.assert_refused(path, "r6x4", saying=path.name)
            self.assert_refused(self.valid(), path, saying=path.name)

    def test_the_output_may_not_be_any_input(self):
        source, grid = self.valid(), self.valid()
        (self.folder / "link.nc").symlink_to(source)
        before = source.read_bytes(), grid.read_bytes()
        for target, output in (grid, source), (grid, "link.nc"), (grid, grid), (f"{grid}:f", grid):
            self.assert_fails(("regrid", source, "--to", target, "-o", output), "replace the input")
        self.assertEqual((source.read_bytes(), grid.read_bytes()), before)

    def test_an_output_that_cannot_be_written(self):
        for output in "absent/out.nc", self.folder:
            self.assert_fails(("regrid", self.valid(), "--to", "r6x4", "-o", output),
                              "cannot write")

    def test_an_earlier_output_survives_a_failure(self):
        (self.folder / "out.nc").write_text("earlier")
        self.assert_refused(self.valid(), "r6x4", "--vars", "g", saying="no variable 'g'")
        self.assertEqual((self.folder / "out.nc").read_text(), "earlier")

    def test_absurd_targets(self):
        source = self.valid()
        for name in ("r99999999999999999999x2", "r1000000x1000000", "global_0.0000001", "hpz40",
                     "hpz20", "n99999999", "O9999999", "c9999999", "ico999999",
                     "tripolar9999998x9999999"):
            with self.subTest(name):
                self.assert_refused(source, name, saying=name)

    def test_a_small_file_that_declares_an_absurd_grid(self):
        path = self.new_path()
        with netCDF4.Dataset(path, "w") as dataset:
            dataset.createDimension("y", 1 << 24)
            dataset.createDimension("x", 1 << 24)
            for name in "lon", "lat", "f":
                dataset.createVariable(name, "f4", ("y", "x"), chunksizes=(8, 8))
        self.assert_refused(path, "r6x4", saying=path.name)

    def test_impossible_axes(self):
        for lat in LAT * 2, LAT[[0, 2, 1, 3, 4, 5]], LAT * 0, np.append(LAT[:5], np.nan):
            with self.subTest(lat=lat):
                source = self.write(axes(LON, lat), f=var("lat lon", noise(6, 12)))
                self.assert_refused(source, "r6x4", saying="latitude")

    def test_a_grid_that_fits_no_variable(self):
        self.assert_refused(self.valid(), "r6x4", "--from", "r10x6", saying="no variable fits")

    def test_sigterm_leaves_no_temporary_file(self):
        # Unwritten steps take no disk space, and are too many to regrid before the signal.
        source = self.valid()
        with netCDF4.Dataset(source, "a") as dataset:
            dataset["f"][10 ** 6] = 1
        command = [EKMAN, "regrid", source, "--to", "r90x46", "--deflate=1", "-q", "-o", "out.nc"]
        with subprocess.Popen(command, cwd=self.folder) as process:
            try:
                while len(list(self.folder.iterdir())) == 1 and process.poll() is None:
                    time.sleep(0.005)
                process.terminate()
                self.assertEqual(process.wait(TIMEOUT), -signal.SIGTERM)
            finally:
                process.kill()
        self.assertEqual(list(self.folder.iterdir()), [source])

    def test_a_limit_on_the_size_of_files(self):
        source = self.valid()
        for size in 100, 6000, 60000:
            for deflate in 0, 1:
                with self.subTest(size=size, deflate=deflate):
                    self.assert_refused(
                        source, "r250x126", "--deflate", deflate, saying="out.nc",
                        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)))

    def test_a_bad_node_that_one_rank_reads_stops_all(self):
        mesh = shapes.cube_mesh()
        mesh.faces[-1, 0] = 5000
        source = self.write(
            centres("node", *mesh[:2]), faces=var("face corner", mesh.faces),
            mesh=var("", 0, cf_role="mesh_topology", node_coordinates="lon lat",
                     face_node_connectivity="faces"), f=var("face", noise(len(mesh.faces))))
        self.assert_refused(source, "r6x4", saying="node 5000", ranks=3)

    def test_a_damaged_chunk_that_one_rank_reads_stops_all(self):
        source = self.valid({"fletcher32": True, "chunksizes": (1, 2, 12)})
        last = noise(9, 6, 12)[-1, -1, -1].tobytes()
        source.write_bytes(source.read_bytes().replace(last, bytes(8)))
        self.assert_refused(source, "r6x4", saying=source.name)
        self.assert_refused(source, "r6x4", saying=source.name, ranks=3)

    def test_wrong_usage_has_status_2(self):
        source = self.valid()
        for words in ("--method bilinaer", "--frobnicate", "--deflate 10", "--min-coverage 2",
                      "--min-coverage nan", "--normalize x", "--fill x", "--threads x",
                      "--vector f", "--method", "surplus", "--method nearest --weights map.nc"):
            with self.subTest(words):
                self.assert_refused(source, "r6x4", *words.split(), saying="--help", status=2)
        for arguments in ("regird",), ("regrid", source), ("weights", "--to", "r6x4", "-o", "m.nc"):
            self.assert_fails(arguments, "--help", status=2)
        self.assert_refused(source, "r6x4", "--frobnicate", saying="--help", status=2, ranks=2)

    def test_a_malformed_command_line_is_rejected_with_its_cause(self):
        source = self.valid()
        for words, saying in (
                ("--meth nearest", "no option --meth"), ("--quie", "no option --quie"),
                ("--thread 1", "no option --thread"), ("--metod=idw", "did you mean 'method'"),
                ("--write-coverage=1", "takes no value"), ("--method --deflate 1", "needs a value"),
                ("-output x.nc", "unknown option -output"), ("-x", "unknown option -x"),
                ("-- --fill", "'--fill' is one argument too many")):
            with self.subTest(words):
                self.assert_refused(source, "r6x4", *words.split(), saying=saying, status=2)

    def test_values_may_follow_an_equals_sign_or_begin_with_a_minus(self):
        self.valid().rename(self.folder / "-in.nc")
        done = self.launch("regrid", "--to=r6x4", "--write-coverage", "-q", "-o", "-out.nc",
                           "--", "-in.nc")
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        with netCDF4.Dataset(self.folder / "-out.nc") as output:
            self.assertEqual(output["f_coverage"].shape, (9, 4, 6))
