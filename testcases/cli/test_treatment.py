"""Each variable is regridded as its metadata say, unless the user names its method."""
import numpy as np

import shapes
from support import Case, axes, cells, noise, var

COLUMNS, ROWS = 24, 12
MAP = (ROWS, COLUMNS)
HALF = "global_30"
AREAS = shapes.regular_areas(COLUMNS, ROWS)
SEA = noise(*MAP, seed=5) > 1.3
EVEN = np.broadcast_to(np.arange(COLUMNS) % 2 == 0, MAP)


def block_sums(values):
    return values.reshape(*values.shape[:-2], ROWS // 2, 2, COLUMNS // 2, 2).sum((-3, -1))


def weighted_means(values, weights):
    weights = weights * AREAS + np.zeros(values.shape)
    with np.errstate(invalid="ignore"):
        return block_sums(values * weights) / block_sums(weights)


def field(values, **attributes):
    return var(["lat lon", "time lat lon", "time lev lat lon"][np.ndim(values) - 2], values,
               **attributes)


class Treating(Case):
    def file(self, **variables):
        return self.write(axes(*shapes.global_axes(COLUMNS, ROWS)), **variables)

    def halve(self, *arguments, ranks=None, **variables):
        return self.regrid(self.file(**variables), HALF, *arguments, ranks=ranks)


class Amounts(Treating):
    def test_amounts_add_up_however_the_file_says_so(self):
        amounts = noise(2, *MAP)
        out = self.halve(
            "--method", "bilinear", a=field(amounts, cell_methods="time: mean area: sum"),
            b=field(amounts, cell_methods="lat: lon: sum (comment: of towns)"),
            c=field(amounts, units="kg/gridcell"), zonal=field(amounts, cell_methods="lon: sum"),
            rain=field(amounts, cell_methods="area: mean time: sum"))
        for name in "abc":
            self.assert_close(out[name], block_sums(amounts))
        for name in ("zonal", "rain"):
            self.assert_close(out[name], block_sums(amounts) / 4)
        self.assertIn("a, b, c: conservative, as amounts per cell", out.messages)
        self.assertIn("conserved: the sum", out.messages)

    def test_tonnes_add_up_unless_they_are_per_area(self):
        amounts = noise(*MAP)
        out = self.halve(a=field(amounts, units="Tonnes"), b=field(amounts, units="Gg yr-1"),
                         crop=field(amounts, units="tonnes/ha"), mass=field(amounts, units="kg"),
                         rain=field(amounts, units="kg m-2"), flow=field(amounts, units="kg s-1"))
        for name in "ab":
            self.assert_close(out[name], block_sums(amounts))
        for name in ("crop", "mass", "rain", "flow"):
            self.assert_close(out[name], weighted_means(amounts, 1))
        self.assertIn("warning: mass is averaged", out.messages)
        self.assertEqual(out.messages.count("warning"), 1)

    def test_normalize_says_what_is_an_amount(self):
        source = self.file(f=field(np.where(SEA, noise(*MAP), np.nan)),
                           g=field(noise(*MAP), cell_methods="area: sum"))
        self.assertAlmostEqual(np.nansum(self.regrid(source, "c5", "--normalize", "sum")["f"]),
                               noise(*MAP)[SEA].sum(), 9)
        self.assert_close(self.regrid(source, HALF, "--normalize", "covered")["g"],
                          weighted_means(noise(*MAP), 1))
        self.assert_refused(source, HALF, "--normalize", "sum", "--method", "nearest",
                            saying="needs a conservative method", status=2)

    def test_a_fraction_of_the_cell_keeps_its_area(self):
        out = self.halve(land=field(np.where(SEA, np.nan, 0.8), standard_name="land_area_fraction"))
        self.assert_close(np.nan_to_num(out["land"]), weighted_means(0.8 * ~SEA, 1))

    def test_the_summary_says_when_the_coverage_is_needed(self):
        values = np.where(SEA, noise(*MAP), np.nan)
        self.assertIn("conserved: the sum of value x coverage x area",
                      self.halve(f=field(values)).messages)
        self.assertIn("conserved: the integral",
                      self.halve("--normalize", "cell", f=field(values)).messages)


class Directions(Treating):
    def test_angles_wrap_in_their_own_units_and_range(self):
        name = {"standard_name": "sea_surface_wave_to_direction"}
        for method in ("conservative", "bilinear"):
            out = self.halve(
                "--method", method, a=field(np.where(EVEN, 330., 10), units="degrees", **name),
                b=field(np.where(EVEN, 3, -2.8), units="rad", **name),
                c=field(np.float32(np.where(EVEN, 340, 40)), units="Degree true"),
                opposed=field(np.where(EVEN, 90., 270), units="degree", **name),
                spread=field(np.where(EVEN, 330., 10), units="degree",
                             long_name="Wave directional spread"))
            for one, wanted in {"a": 350, "b": 0.1 - np.pi, "c": 10, "spread": 170}.items():
                self.assert_close(out[one], wanted, 1e-6)
            self.assertTrue(np.isnan(out["opposed"]).all())

    def test_a_step_between_directions_is_not_overshot(self):
        source = self.file(wdir=field(np.where(SEA, 320., 25), units="degrees"))
        for method in ("conservative2", "bicubic"):
            turned = (self.regrid(source, "r70x35", "--method", method)["wdir"] + 90) % 360
            self.assert_close([turned.min(), turned.max()], [50, 115], 1e-9)

    def test_a_name_shows_a_direction_and_packing_does_not_move_its_range(self):
        angles = np.where(EVEN, 330., 10)
        angles[0, :2] = -0.002
        out = self.halve(wdir=field(angles, units="degrees"),
                         wind_dir_std=field(angles, units="degrees"))
        self.assert_close(out["wdir"][1:], 350)
        self.assert_close(out["wind_dir_std"][1:], 170)


class Classes(Treating):
    # One cell of each block has another class.
    WANTED = np.random.default_rng(2).choice([2, 8, 32], (ROWS // 2, COLUMNS // 2))
    CLASSES = WANTED.repeat(2, 0).repeat(2, 1)
    CLASSES[::2, ::2] = 4

    def test_classes_are_never_mixed(self):
        source = self.file(
            bits=field(np.uint8(self.CLASSES), flag_masks=np.uint8([2, 4, 8, 32])),
            odd=field(np.int16(self.CLASSES), flag_values=np.int16([2, 4, 8, 32]), units="FAO"),
            ISLTYP=field(np.int32(self.CLASSES), units=""),
            cover=field(np.float32(self.CLASSES), long_name="Vegetation type"),
            LANDUSEF=field(1. * EVEN, units="category"))
        saved = self.weights(source, HALF).path
        for arguments in ((), ("--method", "conservative2"), ("--weights", saved)):
            out = self.regrid(source, HALF, *arguments)
            for name in ("bits", "odd", "ISLTYP", "cover"):
                self.assert_close(out[name], self.WANTED, 0)
            self.assertEqual(out.file["bits"].dtype, np.uint8)
            self.assert_close(out["LANDUSEF"], 0.5)
        out = self.regrid(source, HALF, "--method", "bicubic")
        self.assertLessEqual(set(out["cover"].flat), {2, 4, 8, 32})

    def test_flags_among_measurements_are_left_out(self):
        depths = np.int16(50 * noise(*MAP))
        flags = {"flag_values": np.int16([-3, -2]), "flag_meanings": "cloud land"}
        stored = np.where(SEA, depths, np.int16(np.where(EVEN, -3, -2)))
        out = self.halve(a=field(stored, units="cm", **flags), b=field(np.float32(stored), **flags))
        for name in "ab":
            self.assert_close(out[name], weighted_means(depths, SEA), 1e-5)
            self.assertNotIn("flag_values", out.file[name].ncattrs())

    def test_a_first_slice_without_variety_does_not_mislead(self):
        later = np.stack([0 * self.CLASSES, self.CLASSES])
        out = self.halve(
            kind=field(np.int8(later), long_name="Precipitation type"),
            ptype=field(np.float32(later), units="code table (4.201)"),
            text=field(np.int8(later)[::-1], flag_values="0b, 2b, 4b, 8b, 32b"),
            snow=field(np.uint8([np.full(MAP, 250), np.where(EVEN, 250, 40)]), units="%",
                       flag_values=np.uint8([250, 254])))
        for result in (out["kind"][1], out["ptype"][1], out["text"][0]):
            self.assert_close(result, self.WANTED, 0)
        self.assert_close(out["snow"][1], 40)

    def test_a_method_that_is_named_for_a_variable_wins(self):
        source = self.file(soil=field(self.CLASSES, standard_name="soil_type"),
                           n=field(noise(*MAP), cell_methods="area: sum"), f=field(noise(*MAP)))
        out = self.regrid(source, HALF, "--method", "soil=bilinear,n=bil")
        self.assert_close(out["soil"], block_sums(self.CLASSES) / 4)
        self.assert_close(out["n"], block_sums(noise(*MAP)) / 4)
        self.assert_close(out["f"], weighted_means(noise(*MAP), 1))
        self.assertRegex(out.messages, "warning: soil holds classes(.|\n)*warning: n holds amounts")
        for text, saying, status in (("siol=nn", "did you mean 'soil'", 1), ("nn,bil", "one m", 2),
                                     ("f=nn,f=bil", "twice", 2), ("lon=nn", "not regridded", 1)):
            self.assert_refused(source, HALF, "--method", text, saying=saying, status=status)


class PartsAndMasks(Treating):
    def test_a_mean_over_ice_is_weighted_by_the_ice_of_its_time(self):
        ice, heat = 100 * np.clip(3 * noise(3, *MAP, seed=2) - 4.4, 0, 1), noise(3, 3, *MAP)
        over_ice = {"cell_methods": "area: time: mean where sea_ice (comment: mask=c)"}
        source = self.file(
            f=field(heat, **over_ice), c=field(ice, units="%", **over_ice),
            u=field(heat, **over_ice), v=field(0 * heat, **over_ice),
            whole=field(heat, cell_methods="area: mean where sea_ice over all_area_types"),
            d=field(np.where(EVEN, 300, 60) * noise(*MAP) % 360, long_name="Wind direction",
                    units="deg"), n=field(heat, cell_methods="area: sum"))
        out = self.regrid(source, HALF, "--vector", "u,v")
        wanted = weighted_means(heat, ice[:, None])
        self.assert_close(out["f"], wanted)
        self.assert_close(out["u"], wanted, 0.03)  # East differs by 7.5 degrees within a block.
        self.assert_close(out["c"], weighted_means(ice, 1))
        self.assert_close(out["whole"], weighted_means(heat, 1))
        parallel = self.regrid(source, HALF, "--vector", "u,v", ranks=3)
        for name in "fudn":
            np.testing.assert_array_equal(parallel[name], out[name])

    def test_a_mean_over_the_sea_is_weighted_by_what_is_not_land(self):
        land = noise(*MAP, seed=3) - 1
        out = self.halve("--normalize", "cell", sftlf=field(100 * land, units="%"),
                         f=field(noise(*MAP), cell_methods="area: mean where sea"))
        self.assert_close(out["f"], weighted_means(noise(*MAP) * (1 - land), 1))

    def test_masks_are_honoured_where_they_are_meant(self):
        values = noise(*MAP)
        wanted = weighted_means(values, SEA)
        land = field(np.int8(~SEA), standard_name="land_binary_mask")
        self.assert_close(self.halve(f=field(values), mask=field(1. * SEA))["f"], wanted)
        out = self.halve(f=field(values, ancillary_variables="dry",
                                 cell_methods="area: mean where sea"), dry=land)
        self.assert_close(out["f"], wanted)

        out = self.halve(f=field(values * SEA), air=field(values), mask=land)
        self.assert_close(out["f"], wanted)
        self.assert_close(out["air"], weighted_means(values, 1))
        self.assertRegex(out.messages, "warning: air has data on both sides of the land mask")

        wet = np.stack([SEA, SEA & EVEN])
        out = self.halve(f=field([values * wet] * 2), tmask=var("lev lat lon", np.int8(wet)),
                         width=var("lev lat lon", [values] * 2))
        self.assert_close(out["f"][1], weighted_means(np.stack([values] * 2), wet))
        self.assert_close(out["width"][1], weighted_means(values, 1))

    def test_classes_and_weather_are_no_masks(self):
        values = noise(*MAP)
        kinds = field(np.int8(SEA * (1 + EVEN)), flag_values=np.int8([0, 1, 2]),
                      flag_meanings="ocean ice_free_land grounded_ice")
        out = self.halve(bed=field(values), ice=field(values * SEA), mask=kinds)
        self.assert_close(out["bed"], weighted_means(values, 1))
        self.assert_close(out["ice"], weighted_means(values * SEA, 1))

        out = self.halve(
            rain=field(values * SEA, ancillary_variables="rain_mask"), rain_mask=field(1 * SEA),
            good=field(values, ancillary_variables="q_mask"),
            q_mask=field(1 * SEA, flag_values=[0, 1], flag_meanings="good bad"),
            f=field(values, ancillary_variables="night_mask"), night_mask=field(1 * SEA))
        self.assert_close(out["rain"], weighted_means(values * SEA, 1))
        self.assert_close(out["good"], weighted_means(values, ~SEA))
        self.assert_close(out["f"], weighted_means(values, 1))
        self.assertIn("warning: f has data on both sides of the mask night_mask", out.messages)
        self.assertEqual(out.messages.count("warning"), 1)

    def test_a_mask_applies_where_its_first_slice_has_only_one_side(self):
        values = noise(2, *MAP)
        for name, wet in (("tmask", np.stack([SEA | True, SEA])),
                          ("mask", np.stack([SEA & False, SEA]))):
            out = self.halve(f=var("lev lat lon", values * wet),
                             **{name: var("lev lat lon", np.int8(wet))})
            self.assert_close(out["f"], weighted_means(values, wet))

    def test_each_field_of_an_ocean_model_gets_its_own_mask_and_levels(self):
        wet = np.ones((2, *MAP), bool)
        wet[0, 3:6, 5:10] = wet[1, 1:8, 3:14] = False
        wet_u = wet & np.roll(wet, -1, -1)
        values = noise(2, 2, *MAP)
        ice = values[:, 0] * wet[0] * (np.arange(ROWS) < 5)[:, None]
        out = self.halve(tmask=var("t z lat lon", np.int8([wet])),
                         umask=var("t z lat lon", np.int8([wet_u])), u=field(values * wet_u),
                         sss=field(values[:, 0] * wet[0]), ice=field(ice), ranks=3)
        self.assert_close(out["u"], weighted_means(values, wet_u))
        self.assert_close(out["sss"], weighted_means(values[:, 0], wet[0]))
        self.assert_close(out["ice"], weighted_means(ice, wet[0]))


class Doubts(Treating):
    def test_a_likely_fill_value_is_named(self):
        deep = np.stack([noise(*MAP), np.where(SEA, noise(*MAP), -999.9)])
        out = self.halve(deep=field(np.float32(deep)), huge=field(np.where(SEA, 0, 9.999e20)),
                         pressure=field(np.where(SEA, 990 + noise(*MAP), 999)),
                         mass=field(1e20 * noise(*MAP)))
        warned = [line.split("warning: ")[1].split()[0] for line in out.messages.splitlines()
                  if "fill value" in line]
        self.assertEqual(warned, ["deep", "huge"])

    def test_components_along_a_rotated_grid_are_named(self):
        grid = shapes.region()
        ones = np.ones(grid.lon.shape)
        out = self.regrid(self.write(
            cells(grid), tau=var("y x", ones, standard_name="surface_downward_y_stress"),
            east=var("y x", ones, standard_name="eastward_wind"),
            vozoeivu=var("y x", ones), vomeeivv=var("y x", ones)), "r36x18")
        self.assertIn("warning: tau is a component", out.messages)
        self.assertIn("--vector vozoeivu,vomeeivv", out.messages)
        self.assertEqual(out.messages.count("warning"), 2)

    def test_points_default_to_bilinear(self):
        lon, lat = np.meshgrid(*shapes.global_axes(COLUMNS, ROWS))
        out = self.regrid(self.file(f=field(lon + 3 * lat)), "lon=-40_lat=13")
        self.assert_close(out["f"], -1, 1e-9)
