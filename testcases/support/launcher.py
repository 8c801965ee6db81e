"""Starting programs, alone or as one MPI job, in a folder that belongs to one test."""
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

MPIEXEC = os.environ.get("MPIEXEC", "mpiexec")
TIMEOUT = 100


def on_ranks(ranks, *command):
    """One program of a job."""
    return ["-n", str(ranks), *map(str, command)]


def mpi_job(*programs):
    """The command that launches these programs as one job. An empty program is left out.

    MPI leaks as it starts, from modules that are unloaded before the leaks can be suppressed, so
    the job does not look for leaks.
    """
    words = [word for program in programs if program for word in (":", *program)]
    sanitizer = f"ASAN_OPTIONS={os.environ.get('ASAN_OPTIONS', '')}:detect_leaks=0"
    return ["env", sanitizer, f"MPIEXEC_TIMEOUT={TIMEOUT}", MPIEXEC, *words[1:]]


def run(command, folder, **options):
    """Runs a command to its end, and returns its status and its output."""
    return subprocess.run([str(word) for word in command], cwd=folder, stdin=subprocess.DEVNULL,
                          capture_output=True, errors="replace", timeout=TIMEOUT, check=False,
                          **options)


def start(test, command, folder, **variables):
    """Starts a command with more environment variables. It is stopped when the test ends."""
    environment = {**os.environ, **{name: str(value) for name, value in variables.items()}}
    process = subprocess.Popen([str(word) for word in command], cwd=folder, env=environment,
                               stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                               stderr=subprocess.STDOUT, errors="replace")
    test.addCleanup(process.communicate)
    test.addCleanup(process.terminate)
    return process


def new_folder(test):
    """Makes a folder, which is removed when the test ends."""
    folder = tempfile.TemporaryDirectory(prefix="ekman-test-")
    test.addCleanup(folder.cleanup)
    return Path(folder.name)


class InFolder(unittest.TestCase):
    """A test with a folder of its own."""

    def setUp(self):
        self.folder = new_folder(self)
