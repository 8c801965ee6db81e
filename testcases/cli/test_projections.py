"""Where the cells of a map come to lie, against closed forms."""
import numpy as np

import shapes
from support import Case, axes, needs_proj, noise, var

RADIUS = 6.2e6
X, Y = np.linspace(-9e5, 15e5, 5), np.linspace(13e5, -5e5, 4)
GRAD = 'UNIT["grad",0.015707963267949]'
DEGREE = 'UNIT["degree",0.0174532925199433]'


def south_polar(x, y, parallel=-65, meridian=30):
    distance = np.hypot(x, y) / (RADIUS * (1 - np.sin(np.radians(parallel))))
    return meridian + np.degrees(np.arctan2(x, y)), 2 * np.degrees(np.arctan(distance)) - 90


def tangent_cone(x, y, parallel=54, meridian=18, scale=1):
    n, apex = np.sin(np.radians(parallel)), scale * RADIUS / np.tan(np.radians(parallel))
    tangent = np.tan(np.radians(45 - parallel / 2)) * (np.hypot(x, apex - y) / apex) ** (1 / n)
    return (meridian + np.degrees(np.arctan2(x, apex - y)) / n,
            90 - 2 * np.degrees(np.arctan(tangent)))


def mercator(x, y, scale=1, radius=RADIUS):
    return np.degrees(x / (scale * radius)), np.degrees(np.arctan(np.sinh(y / (scale * radius))))


def cone_wkt(parallel, meridian, scale=1, prime='"Greenwich",0', angles=DEGREE, unit='"metre",1'):
    return (f'PROJCS["cone",GEOGCS["sphere",DATUM["sphere",SPHEROID["sphere",{RADIUS},0]],'
            f'PRIMEM[{prime}],{angles}],PROJECTION["Lambert_Conformal_Conic_1SP"],'
            f'PARAMETER["latitude_of_origin",{parallel}],PARAMETER["central_meridian",{meridian}],'
            f'PARAMETER["scale_factor",{scale}],PARAMETER["false_easting",0],'
            f'PARAMETER["false_northing",0],UNIT[{unit}]]')


POLAR = dict(grid_mapping_name="polar_stereographic", standard_parallel=-65., earth_radius=RADIUS,
             straight_vertical_longitude_from_pole=30.)
POLAR_STRING = f"+proj=stere +lat_0=-90 +lat_ts=-65 +lon_0=30 +R={RADIUS}"
CONE = dict(grid_mapping_name="lambert_conformal_conic", standard_parallel=54., earth_radius=RADIUS,
            longitude_of_central_meridian=18.)
POLE = dict(grid_mapping_name="rotated_latitude_longitude", grid_north_pole_longitude=-170.,
            grid_north_pole_latitude=43.)


class OnMap(Case):
    def on_map(self, mapping, x=X, y=Y, units="m", names=("x", "y"), field=None, **more):
        units = units if isinstance(units, tuple) else (units, units)
        variables = {name: var(name, values, **({"units": unit} if unit else {}))
                     for name, values, unit in zip(names, (x, y), units)}
        if mapping:
            variables["crs"] = var("", np.int32(0), **mapping)
        field = field if field is not None else {"grid_mapping": "crs"} if mapping else {}
        return self.write(variables, f=var(" ".join(names[::-1]), noise(len(y), len(x)), **field),
                          **more)

    def assert_placed(self, source, expected, *arguments, tolerance=1e-7):
        found = self.weights(source, "r4x2", *arguments)
        self.assert_same_places((found["xc_a"], found["yc_a"]), expected, tolerance)
        return found

    def assert_follows(self, source, formula, *arguments, **parameters):
        return self.assert_placed(source, formula(*np.meshgrid(X, Y), **parameters), *arguments)


@needs_proj
class Parameters(OnMap):
    def test_a_polar_map_takes_its_pole_from_its_parallel(self):
        for more in ({}, {"latitude_of_projection_origin": -65.},
                     {"grid_mapping_name": "stereographic", "latitude_of_projection_origin": -90.,
                      "scale_factor_at_projection_origin": 1.}):
            with self.subTest(more):
                self.assert_follows(self.on_map(POLAR | more), south_polar)

    def test_a_tangent_cone_has_its_origin_on_its_parallel(self):
        self.assert_follows(self.on_map(CONE), tangent_cone)

    def test_a_scale_factor_counts_beside_a_parallel_on_the_equator(self):
        mapping = dict(grid_mapping_name="mercator", standard_parallel=0., earth_radius=RADIUS,
                       scale_factor_at_projection_origin=0.9)
        self.assert_follows(self.on_map(mapping), mercator, scale=0.9)

    def test_longitudes_count_from_the_prime_meridian(self):
        for more, meridian in (({"longitude_of_prime_meridian": -9.25}, 8.75),
                               ({"prime_meridian_name": "Ferro"}, 1 / 3)):
            with self.subTest(more):
                self.assert_follows(self.on_map(CONE | more), tangent_cone, meridian=meridian)

    def test_an_ellipsoid_may_be_given_by_name(self):
        mapping = dict(grid_mapping_name="mercator",
                       reference_ellipsoid_name="GRS 1980 Authalic Sphere")
        self.assert_follows(self.on_map(mapping), mercator, radius=6371007)

    def test_oblique_mercator_along_a_meridian_is_transverse(self):
        mapping = dict(grid_mapping_name="oblique_mercator", latitude_of_projection_origin=35.,
                       longitude_of_projection_origin=60., azimuth_of_central_line=0.,
                       earth_radius=RADIUS)
        x, along = np.meshgrid(X / RADIUS, Y / RADIUS + np.radians(35))
        self.assert_placed(self.on_map(mapping),
                           (60 + np.degrees(np.arctan2(np.sinh(x), np.cos(along))),
                            np.degrees(np.arcsin(np.sin(along) / np.cosh(x)))), tolerance=1e-5)

    def test_contradictions_are_rejected_by_name(self):
        for mapping, saying in (
                (POLAR | {"latitude_of_projection_origin": 90.}, "opposite hemispheres"),
                (POLAR | {"scale_factor_at_projection_origin": 0.8}, "contradicts its scale"),
                (POLAR | {"grid_mapping_name": "stereographic",
                          "latitude_of_projection_origin": -40.}, "only if its origin is a pole"),
                (CONE | {"prime_meridian_name": "Paris", "longitude_of_prime_meridian": 2.5969},
                 "Paris is at 2.337"),
                ({"grid_mapping_name": "geostationary"}, "no perspective_point_height")):
            with self.subTest(saying):
                self.assert_refused(self.on_map(mapping), "r12x6", saying=saying)


@needs_proj
class WholeDefinitions(OnMap):
    def test_a_definition_wins_over_parameters_and_the_summary_says_so(self):
        source = self.on_map(CONE | {"spatial_ref": cone_wkt(54, 18, 0.98)})
        found = self.assert_follows(source, tangent_cone, scale=0.98)
        self.assertIn("placed by spatial_ref", found.messages)

    def test_a_definition_that_agrees_changes_no_bit(self):
        alone = self.geometry(self.on_map(CONE))
        both = self.geometry(self.on_map(CONE | {"crs_wkt": cone_wkt(54, 18.000001)}))
        np.testing.assert_array_equal(both["xv_a"], alone["xv_a"])
        self.assertNotIn("placed by", both.messages)

    def test_a_definition_of_the_datum_alone_is_passed_over(self):
        found = self.assert_follows(self.on_map(CONE | {"epsg_code": "EPSG:4326"}), tangent_cone)
        self.assertIn("epsg_code cannot be used", found.messages)

    def test_a_code_may_be_a_number_and_overrules_the_ellipsoid(self):
        source = self.on_map({"grid_mapping_name": "mercator", "EPSG": np.int32(3857)})
        self.assert_follows(source, mercator, radius=6378137)

    def test_a_definition_is_found_outside_a_grid_mapping(self):
        for source in (self.on_map({}, units=None, attributes={"pyproj_srs": POLAR_STRING}),
                       self.on_map({}, field={"crs": POLAR_STRING}),
                       self.on_map({"Proj4_String": POLAR_STRING}, field={})):
            self.assert_follows(source, south_polar)

    def test_angles_in_grads_from_another_meridian(self):
        source = self.on_map({"crs_wkt": cone_wkt(60, 10, prime='"Own",9', angles=GRAD)})
        self.assert_follows(source, tangent_cone, meridian=17.1)

    def test_crs_places_axes_without_attributes(self):
        source = self.on_map({}, units=None)
        self.assert_refused(source, "r12x6", saying="--crs")
        self.assert_refused(self.on_map({}, np.arange(5), np.arange(4), None), "r12x6", "--crs",
                            POLAR_STRING, saying="no longitudes and latitudes")
        self.assert_follows(source, south_polar, "--crs", POLAR_STRING + " +pm=-12", meridian=18)

    def test_northing_first_in_a_definition_does_not_swap_the_axes(self):
        """The origin of Gauss-Krueger zone 4 is on the equator at 12 E."""
        found = self.geometry(self.on_map({"epsg": "EPSG:31468"}, [45e5, 46e5], [0., 1e5]))
        self.assert_same_places((found["xc_a"][0], found["yc_a"][0]), (12, 0))

    def test_a_rotated_pole_from_a_definition_alone(self):
        x, y = X / 1e5, Y / 1e5
        mapping = {"proj4": "+proj=ob_tran +o_proj=longlat +lon_0=10 +o_lat_p=43 +R=6371000"}
        self.assert_placed(self.on_map(mapping, x, y, "degrees"),
                           shapes.unrotate(*np.meshgrid(x, y), (-170, 43)))

    def test_a_definition_of_longitudes_and_latitudes_gives_a_rectilinear_grid(self):
        x, y = X / 1e5, Y / 1e5
        found = self.assert_placed(self.on_map({}, x, y, None), np.meshgrid(x, y), "--crs",
                                   "EPSG:4326")
        self.assertIn("source:    rectilinear", found.messages)
        mapping = {"grid_mapping_name": "latitude_longitude", "spatial_ref": "EPSG:4326"}
        self.assert_placed(self.on_map(mapping, x, y, None, field={}), np.meshgrid(x, y))


@needs_proj
class Units(OnMap):
    def test_axes_are_converted_to_the_unit_of_the_map(self):
        feet = {"crs_wkt": cone_wkt(54, 18, unit='"foot",0.3048')}
        for mapping, units, sizes in ((feet, "km", (1e3, 1e3)), (feet, None, (0.3048, 0.3048)),
                                      (CONE, "0.3048 metre", (0.3048, 0.3048)),
                                      (CONE, ("US_survey_foot", "100 km"), (1200 / 3937, 1e5))):
            with self.subTest(units):
                self.assert_follows(self.on_map(mapping, X / sizes[0], Y / sizes[1], units),
                                    tangent_cone)

    def test_scan_angles_in_any_unit(self):
        """Along the equator, the law of sines gives the longitude."""
        height, angles = 3e7, np.array([0.02, 0.07, 0.12])
        lon = 140 + np.degrees(np.arcsin((1 + height / RADIUS) * np.sin(angles)) - angles)
        named = dict(grid_mapping_name="geostationary", perspective_point_height=height,
                     longitude_of_projection_origin=140., earth_radius=RADIUS)
        whole = {"proj4": f"+proj=geos +h={height} +lon_0=140 +R={RADIUS}"}
        for mapping, units, size in ((named, "degrees", np.pi / 180), (named, None, 1),
                                     (whole, "urad", 1e-6)):
            with self.subTest(units):
                found = self.geometry(self.on_map(mapping, angles / size, [0, 0.01 / size], units))
                self.assert_same_places((found["xc_a"][:3], found["yc_a"][:3]), (lon, 0 * lon))

    def test_axes_that_are_no_lengths_are_rejected(self):
        self.assert_refused(self.on_map(CONE, units="degrees"), "r12x6", saying="needs lengths")
        self.assert_refused(self.on_map(CONE, np.arange(5), np.arange(4), None), "r12x6",
                            saying="only count the cells")

    def test_the_mapping_in_the_output_places_the_target_again(self):
        target = self.on_map({"proj4": POLAR_STRING + " +units=km"}, X / 1e3, Y / 1e3, None)
        source = self.write(axes([0., 120, 240], [-60., 0, 60]), f=var("lat lon", noise(3, 3)))
        output = self.regrid(source, target)
        again = self.on_map(output.file[output.file["f"].grid_mapping].__dict__, output["x"],
                            output["y"], getattr(output.file["x"], "units", None))
        self.assert_follows(again, south_polar)


@needs_proj
class Rim(OnMap):
    def test_cells_off_the_earth_take_no_part_and_those_at_the_rim_are_trimmed(self):
        x, y = np.radians(np.arange(-178., 180, 4)), np.radians(np.arange(88.5, -90, -3))
        source = self.on_map({"proj4": f"+proj=sinu +lon_0=25 +R={RADIUS}"}, RADIUS * x, RADIUS * y)
        found = self.geometry(source)
        on_earth = (np.abs(x) < np.pi * np.cos(y)[:, None]).ravel()
        np.testing.assert_array_equal(found["area_a"] > 0, on_earth)
        self.assertTrue(0.98 < found["area_a"].sum() / (4 * np.pi) <= 1)

        results = [self.regrid(source, "r24x12", ranks=ranks) for ranks in (None, 3)]
        self.assertNotIn("warning", results[0].messages)
        np.testing.assert_array_equal(results[0]["f"], results[1]["f"])

    def test_a_cylinder_goes_on_past_180_degrees(self):
        x = RADIUS * np.radians(np.arange(150., 230, 20))
        mapping = {"grid_mapping_name": "mercator", "earth_radius": RADIUS}
        self.assert_placed(self.on_map(mapping, x), mercator(*np.meshgrid(x, Y)))


class WithoutProj(OnMap):
    def test_a_rotated_pole_holds_whatever_its_axes_are_called(self):
        x, y = X / 1e5, Y / 1e5
        for names, units, size in ((("longitude", "latitude"), None, 1), (("i", "j"), "degree", 1),
                                   (("rlon", "rlat"), "radians", 180 / np.pi)):
            with self.subTest(names):
                self.assert_placed(self.on_map(POLE, x / size, y / size, units, names),
                                   shapes.unrotate(*np.meshgrid(x, y), (-170, 43)))

    def test_the_parameters_of_a_rotated_pole_win_over_a_string_for_the_other_direction(self):
        x, y = X / 1e5, Y / 1e5
        string = "+proj=ob_tran +o_proj=longlat +o_lon_p=-170 +o_lat_p=43 +lon_0=180"
        self.assert_placed(self.on_map(POLE | {"proj4": string}, x, y, "degrees"),
                           shapes.unrotate(*np.meshgrid(x, y), (-170, 43)))

    def test_true_longitudes_are_not_rotated_and_the_summary_says_so(self):
        x, y = X / 1e5, Y / 1e5
        source = self.on_map(POLE, x, y, ("degrees_east", "degrees_north"), ("lon", "lat"))
        found = self.assert_placed(source, np.meshgrid(x, y))
        self.assertIn("rotated pole is not applied", found.messages)

    def test_longitudes_on_axes_count_from_the_prime_meridian(self):
        x, y = X / 1e5, Y / 1e5
        mapping = dict(grid_mapping_name="latitude_longitude", longitude_of_prime_meridian=12.5)
        self.assert_placed(self.on_map(mapping, x, y, "degrees", ("lon", "lat")),
                           np.meshgrid(x + 12.5, y))
