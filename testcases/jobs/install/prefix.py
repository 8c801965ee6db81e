"""A test that has Ekman installed and moved, and the manual's examples at hand."""
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = os.environ["BUILD"]
CMAKE = os.environ["CMAKE"]
MPIEXEC = os.environ["MPIEXEC"]
COMPILERS = {"c": os.environ["MPICC"], "f90": os.environ["MPIFORT"]}
LANGUAGES = {"c": "c", "f90": "fortran"} if COMPILERS["f90"] else {"c": "c"}
DOCS = Path(__file__).parents[3] / "docs"


def block(page, language, number=0):
    return re.findall(f"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)[number]


class Installed(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        root = tempfile.TemporaryDirectory(prefix="ekman-install-")
        cls.addClassCleanup(root.cleanup)
        cls.root = Path(root.name)
        subprocess.run([CMAKE, "--install", BUILD, "--prefix", cls.root / "first"], check=True,
                       stdout=subprocess.DEVNULL)
        cls.prefix = (cls.root / "first").rename(cls.root / "moved")
        cls.environment = dict(
            os.environ, PATH=f"{cls.prefix}/bin:{os.environ['PATH']}",
            CMAKE_PREFIX_PATH=str(cls.prefix),
            PKG_CONFIG_PATH=str(next(cls.prefix.glob("**/pkgconfig"))))

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(dir=self.root))

    def shell(self, line):
        done = subprocess.run(["bash", "-euc", line], cwd=self.folder, env=self.environment,
                              stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=100)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def compile(self, source, suffix):
        (self.folder / f"model.{suffix}").write_text(source)
        self.shell(f"{COMPILERS[suffix]} model.{suffix} $(pkg-config --cflags --libs ekman) "
                   "-o model")
