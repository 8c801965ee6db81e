"""Launching models with servers, and checking what they wrote against the model's formula."""
import os
import re
import time
from pathlib import Path

import netCDF4
import numpy as np

import launcher
from launcher import TIMEOUT, InFolder, mpi_job, on_ranks

EKMAN, MODEL = os.environ["EKMAN"], os.environ["MODEL"]

CONTEXT = """<context id="{id}">
  <calendar type="Gregorian" start_date="2000-01-01" time_origin="2000-01-01" timestep="1h"/>
  <domain_definition><domain id="globe"/></domain_definition>
  <axis_definition><axis id="level" n_glo="4"/></axis_definition>
  <field_definition>
    <field id="f" domain_ref="globe" axis_ref="level" operation="instant" prec="4"/>
  </field_definition>
  <file_definition output_freq="1h">{files}</file_definition>
</context>"""


def without_launcher_crash(said):
    """Drops the backtrace of Open MPI's launcher, which can crash after it has aborted a job.

    Only the launcher runs a PMIx server, so the backtrace of a rank stays.
    """
    crashed = re.findall(r"^(\[\S+:\d+\]) .*PMIx_server_finalize", said, re.MULTILINE)
    return "\n".join(line for line in said.splitlines() if not line.startswith(tuple(crashed)))


def file(name, **attributes):
    words = " ".join(f'{key}="{value}"' for key, value in attributes.items())
    return f'<file id="{name}" {words}><field field_ref="f"/></file>'


def model(ranks, prefix=(), **options):
    return on_ranks(ranks, *prefix, MODEL, *(f"{key}={value}" for key, value in options.items()))


def servers(ranks, prefix=()):
    return on_ranks(ranks, *prefix, EKMAN, "server") if ranks else []


def expected(steps, shape, context):
    step, level, cell = np.ix_(steps, np.arange(4), np.arange(shape[-2] * shape[-1]))
    mixed = 7919 * cell + 104729 * level + 1299709 * step + ord(context)
    return (mixed % 1000003 / 7).astype(np.float32).reshape(len(steps), *shape[1:])


def processes_under(parent, word):
    """The programs that a launcher started, itself or by a proxy, with a word in their command."""
    children = [child for path in Path(f"/proc/{parent}/task").glob("*/children")
                for child in path.read_text().split()]
    further = [process for child in children for process in processes_under(child, word)]
    return further or [int(child) for child in children
                       if word in Path(f"/proc/{child}/cmdline").read_text().split("\0")]


class Case(InFolder):
    """A test of jobs, each of which is a list of programs."""

    def setUp(self):
        super().setUp()
        self.configure(a=file("a"))

    def configure(self, **files_by_context):
        contexts = [CONTEXT.format(id=id, files=files) for id, files in files_by_context.items()]
        (self.folder / "iodef.xml").write_text(f"<simulation>{''.join(contexts)}</simulation>")

    def start(self, *programs, **variables):
        for name in "waiting", "go":
            (self.folder / name).unlink(missing_ok=True)
        return launcher.start(self, mpi_job(*programs), self.folder, **variables)

    def wait_until(self, condition):
        deadline = time.monotonic() + TIMEOUT
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)

    def start_and_hold(self, *programs, **variables):
        """Returns when the model has come to the step at which its arguments make it wait."""
        job = self.start(*programs, **variables)
        self.wait_until((self.folder / "waiting").exists)
        return job

    def release(self):
        (self.folder / "go").touch()

    def end(self, job, succeeds):
        said = job.communicate(timeout=TIMEOUT)[0]
        self.assertEqual(job.returncode == 0, succeeds, said)
        self.assertNotRegex(without_launcher_crash(said),
                            "HDF5-DIAG|Sanitizer|runtime error|Segmentation")
        return said

    def succeed(self, *programs, **variables):
        return self.end(self.start(*programs, **variables), True)

    def assert_fails(self, *programs, saying, **variables):
        said = self.end(self.start(*programs, **variables), False)
        self.assertRegex(said, re.compile(saying, re.MULTILINE))
        return said

    def assert_holds(self, name, steps, context="a", exactly=True):
        """A file has the first so many steps, bit for bit, and perhaps others after them."""
        with netCDF4.Dataset(self.folder / name) as dataset:
            dataset.set_auto_mask(False)
            values = dataset["f"][:]
            hours = dataset["time_instant"][:] / 3600
        numbers = np.arange(1, steps + 1)
        kept = slice(None if exactly else steps)
        np.testing.assert_array_equal(hours[kept], numbers)
        self.assertTrue(np.array_equal(values[kept], expected(numbers, values.shape, context)))
