"""The manual's commands work as they are printed, and its links lead somewhere."""
import re
import shlex
import shutil
from pathlib import Path

import numpy as np

import shapes
from support import Case, cells, var

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

# What a reader puts in place of the words in capitals.
PLACEHOLDERS = {"--from GRID": "--from in.nc", "GRID": "r36x18", "IN.nc": "in.nc",
                "FILE.nc": "in.nc", "VAR": "tos", "M": "bilinear", "esmf|scrip": "scrip",
                "options": ""}


def commands(page):
    """The lines that run the program alone, indented or in a table, and their ranks."""
    text = page.read_text()
    lines = re.findall(r"^    (?:mpirun -n (\d+) )?ekman (\w[^#\n]*)", text, re.MULTILINE)
    lines += re.findall(r"\| `()ekman (\w+ [^`]* -o [^`]*)` \|$", text, re.MULTILINE)
    for ranks, line in lines:
        line = re.sub(r"[][]", "", line)
        for word, meaning in PLACEHOLDERS.items():
            line = re.sub(rf"(?<!\S){re.escape(word)}(?!\S)", meaning, line)
        yield int(ranks) if ranks else None, shlex.split(line)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


class Manual(Case):
    def lay_out_the_readers_files(self):
        ocean = shapes.tripolar()
        surface = shapes.smooth(ocean.lon, ocean.lat)
        path = self.write(cells(ocean), tos=var("time y x", [surface] * 2),
                          thetao=var("time lev y x", np.tile(surface, (2, 11, 1, 1))))
        for name in ("in.nc", "tos_Omon.nc", "thetao_Omon.nc"):
            shutil.copy(path, self.folder / name)
        shutil.copy(self.weights(path, "r36x18").path, self.folder / "map.nc")
        guide = (ROOT / "docs/model.md").read_text()
        (self.folder / "iodef.xml").write_text(re.search("```xml\n(.*?)```", guide, re.DOTALL)[1])

    def test_every_command_succeeds(self):
        self.lay_out_the_readers_files()
        seen = set()
        for page in PAGES:
            for ranks, words in commands(page):
                with self.subTest(page=page.name, command=" ".join(words)):
                    done = self.launch(*words, ranks=ranks)
                    if "install libpng" not in done.stderr:
                        self.assertEqual(done.returncode, 0, done.stderr)
                    seen.add(words[0])
        self.assertEqual(seen, {"regrid", "weights", "grid", "check", "plot"})

    def test_the_description_of_a_grid_opens(self):
        text = re.search(r"(    \w+ = .*\n)+", (ROOT / "docs/grids.md").read_text())[0]
        grid = self.produce("grid", self.write_text(text))
        self.assert_close(grid["lon"], np.arange(120) / 2 - 19.75)
        self.assert_close(grid["lat"], np.arange(80) / 2 + 30.25)

    def test_every_link_has_its_target(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
                with self.subTest(page=page.name, link=f"{path}#{anchor}"):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))

    def test_the_readme_lists_every_page(self):
        listed = set(re.findall(r"\]\(docs/([\w-]+\.md)\) \|", PAGES[0].read_text()))
        self.assertEqual(listed, {page.name for page in PAGES[1:]})
