"""Grids that are given by a text file."""
import numpy as np

import shapes
from support import Case, needs_proj

LONLAT = """gridtype = lonlat
xsize = 12
ysize = 6
xfirst = 0
xinc = 30
yfirst = -75
yinc = 30
"""


def describe(gridtype, **entries):
    lines = [f"{key} = {' '.join(map(str, np.ravel(value)))}" for key, value in entries.items()]
    return "\n".join([f"gridtype = {gridtype}", *lines])


class Descriptions(Case):
    def assert_grid(self, text, name):
        found, expected = self.geometry(self.write_text(text)), self.geometry(name)
        self.assert_same_places(*((one["xc_a"], one["yc_a"]) for one in (found, expected)))
        self.assert_close(found["area_a"], expected["area_a"])

    def assert_cells(self, text, grid):
        found = self.geometry(self.write_text(text))
        self.assert_same_places((found["xc_a"], found["yc_a"]), grid[:2])
        self.assert_close(found["area_a"], shapes.areas(grid).ravel())

    def test_lonlat_by_steps_or_by_values(self):
        lon, lat = shapes.regular_axes(12, 6)
        self.assert_grid(LONLAT, "r12x6")
        self.assert_grid(describe("lonlat", xsize=12, ysize=6, xvals=lon, yvals=lat,
                                  ybounds=lat[:, None] + [-15, 15]), "r12x6")

    def test_gaussian_full_and_reduced(self):
        self.assert_grid(describe("gaussian", xsize=16, ysize=8), "n4")
        self.assert_grid(describe("gaussian", xsize=16, ysize=8, xfirst=0, xinc=22.5, numLPE=4,
                                  yvals=shapes.gaussian(8)[0]), "n4")
        self.assert_grid(describe("gaussian_reduced", gridsize=88, ysize=4,
                                  reducedPoints=[20, 24, 24, 20]), "O2")

    def test_curvilinear_and_unstructured(self):
        for gridtype, grid, sizes in (
                ("curvilinear", shapes.region(), dict(xsize=12, ysize=10)),
                ("unstructured", shapes.cube_mesh().grid, dict(gridsize=128, nvertex=4))):
            self.assert_cells(describe(gridtype, **sizes, xvals=grid.lon, yvals=grid.lat,
                                       xbounds=grid.corner_lon, ybounds=grid.corner_lat), grid)

    def test_the_projection_that_cdo_prints_after_curvilinear_cells_is_ignored(self):
        grid = shapes.region()
        text = describe("curvilinear", xsize=12, ysize=10, xvals=grid.lon, yvals=grid.lat,
                        xbounds=grid.corner_lon, ybounds=grid.corner_lat)
        self.assert_cells(text + "\ngridtype  = projection\nxsize = 12\n", grid)

    def test_rotated_pole(self):
        self.assert_cells(describe(
            "projection", xsize=12, ysize=10, xfirst=-22, xinc=4, yfirst=-18, yinc=4,
            grid_mapping_name="rotated_latitude_longitude", grid_north_pole_longitude=-162,
            grid_north_pole_latitude=39.25), shapes.region())

    def test_healpix(self):
        self.assert_grid(describe("projection", gridsize=48, grid_mapping_name="healpix",
                                  healpix_nside=2, healpix_order="ring"), "hp2_ring")

    @needs_proj
    def test_a_projection_in_the_words_of_proj(self):
        def mercator(x, y):
            return np.degrees(x / 6000), np.degrees(np.arctan(np.sinh(y / 6000)))

        found = self.geometry(self.write_text(describe(
            "projection", xsize=2, ysize=2, xvals=[0, 500], yvals=[1000, 1500], xunits="km",
            proj_params='"+proj=merc +R=6000000"')))
        self.assert_same_places((found["xc_a"], found["yc_a"]),
                                mercator(*np.meshgrid([0, 500], [1000, 1500])))

    def test_a_mask(self):
        mask = np.arange(72) % 5 > 0
        found = self.geometry(self.write_text(LONLAT + "mask = " + " ".join(map(str, mask * 1))))
        self.assert_close(found["mask_a"], mask)

    def test_untidy_text_reads_like_clean_text(self):
        forms = {"Windows": LONLAT.replace("\n", "\r\n"), "capitals": LONLAT.upper(),
                 "spaces": "\n \n " + LONLAT.replace(" ", " \t ").replace("\n", "  \n\n  "),
                 "tight": LONLAT.replace(" ", "").strip(), "mark": "\ufeff" + LONLAT,
                 "comments": "# a = 1\n" + LONLAT.replace("\n", ' # 5" = x\n#\n')}
        forms["all"] = "\ufeff" + forms["comments"].upper().replace("\n", " \r\n")
        for form, text in forms.items():
            with self.subTest(form):
                self.assert_grid(text, "r12x6")

    def test_other_encodings_read_like_utf8(self):
        text = "# 30\u00b0 apart\r\n" + LONLAT
        expected = self.geometry("r12x6")
        for encoding, mark in (("utf-16-le", "\ufeff"), ("utf-16-be", "\ufeff"), ("latin-1", "")):
            with self.subTest(encoding):
                path = self.new_path(".txt")
                path.write_bytes((mark + text).encode(encoding))
                found = self.geometry(path)
                self.assert_close(found["xc_a"], expected["xc_a"])
                self.assert_close(found["yc_a"], expected["yc_a"])

    def test_mistakes_get_their_line(self):
        for right, wrong, saying in (
                ("xinc", "xink", "line 5.*xinc"), ("= 30", "= 30,5", "line 5"),
                ("= 12", "= twelve", "line 2"), ("= 6", "= -6", "line 3"),
                ("= 6", "= 1e30", "line 3"), ("gridtype = lonlat", "", "has no gridtype"),
                ("= -75", "=", "line 6"), ("= -75", "= nan", "line 6"), ("yinc", "xinc", "line 7"),
                ("xfirst = 0", "xvals = 1 2 3", "line 4"), ("xfirst =", "x first =", "line 4"),
                ("lonlat", "lonlot", "line 1.*lonlot"), ("ysize = 6\n", "", "has no ysize"),
                ("xfirst", "xunits = radians\nxfirst", "line 4.*degrees"),
                ("xfirst", "grid_mapping_name = x\nfalse_eastng = 1\nxfirst", "line 5.*easting"),
                ("ysize = 6", "ysize 6", "line 3"), ("xfirst", "gridsize = 7\nxfirst", "line 4")):
            for end in "\n", "\r\n":
                with self.subTest(wrong=wrong, end=end):
                    path = self.write_text(LONLAT.replace(right, wrong, 1).replace("\n", end))
                    self.assert_fails(("weights", "--from", path, "--to", "r4x2", "-o", "map.nc"),
                                      f"{path.name}: .*{saying}")
