"""A test that has Ekman installed and moved, and the manual's examples at hand."""
import os
import re
import subprocess
import tempfile
from pathlib import Path

from launcher import InFolder, run

BUILD = os.environ["BUILD"]
CMAKE = os.environ["CMAKE"]
COMPILERS = {"c": os.environ["MPICC"], "f90": os.environ["MPIFORT"]}
LANGUAGES = {"c": "c", "f90": "fortran"} if COMPILERS["f90"] else {"c": "c"}
DOCS = Path(__file__).parents[3] / "docs"


def block(page, language, number=0):
    return re.findall(f"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)[number]


class Installed(InFolder):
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

    def shell(self, line):
        done = run(["bash", "-euc", line], self.folder, env=self.environment)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def compile(self, source, suffix):
        (self.folder / f"model.{suffix}").write_text(source)
        self.shell(f"{COMPILERS[suffix]} model.{suffix} $(pkg-config --cflags --libs ekman) "
                   "-o model")
