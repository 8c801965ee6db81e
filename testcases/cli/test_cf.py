"""CF's axes, grid mappings and groups."""
import numpy as np

import shapes
from support import Case, axes, cells, centres, needs_proj, noise, var

LON, LAT = shapes.global_axes(12, 6)
VALUES = noise(6, 12)
MEANS = shapes.block_means(VALUES)[0]
RADIUS = 6371e3


class Axes(Case):
    def assert_means(self, *parts, name="f", **variables):
        self.assert_close(self.regrid(self.write(*parts, **variables), "global_60")[name], MEANS)

    def test_either_direction_and_any_first_longitude(self):
        for step_x, step_y, roll in (1, 1, 0), (1, -1, 0), (-1, 1, 0), (1, 1, 6), (-1, -1, 3):
            for lon in LON, LON % 360, LON - 360:
                with self.subTest(steps=(step_x, step_y), roll=roll, first=lon[0]):
                    self.assert_means(
                        axes(np.roll(lon, roll)[::step_x], LAT[::step_y]),
                        f=var("lat lon", np.roll(VALUES, roll, 1)[::step_y, ::step_x]))

    def test_axes_without_units_and_a_name_that_begins_with_a_digit(self):
        self.assert_means({"2t": var("lat lon", VALUES)}, lon=var("lon", np.int32(LON)),
                          lat=var("lat", np.float32(LAT)), name="2t")

    def test_every_spelling_of_radians(self):
        for east, north in ("rad", "RADIAN"), ("radians_east", "radians_north"):
            with self.subTest(east):
                self.assert_means(lon=var("lon", np.radians(LON), units=east),
                                  lat=var("lat", np.radians(LAT), units=north),
                                  lon_drift=var("lon", np.zeros(12), units="rad s-1"),
                                  f=var("lat lon", VALUES))

    def test_a_repeated_first_column_counts_once(self):
        source = self.write(axes(np.arange(13) * 30., LAT),
                            f=var("lat lon", VALUES[:, np.arange(13) % 12]))
        self.assert_close(self.regrid(source, "r1x1")["f"],
                          np.average(VALUES, weights=shapes.regular_areas(12, 6)))

    def test_rows_on_the_poles_are_half_cells(self):
        areas = self.geometry(self.write(axes(LON, np.linspace(-90, 90, 5))))["area_a"]
        bands = np.diff(np.sin(np.radians([-90, -67.5, -22.5, 22.5, 67.5, 90])))
        self.assert_close(areas.reshape(5, 12).sum(1), 2 * np.pi * bands)

    def test_uneven_bounds_with_gaps_are_honoured(self):
        bounds = np.array([[-80, -50], [-20, -15], [10, 60.]])
        source = self.write(axes(LON, bounds.mean(1)), lat_bnds=var("lat nv", bounds))
        self.assert_close(self.geometry(source)["area_a"].reshape(3, 12).sum(1),
                          2 * np.pi * np.diff(np.sin(np.radians(bounds)))[:, 0])

    def test_a_region_across_greenwich_covers_only_itself(self):
        source = self.write(axes([315., 345, 15, 45], [15., 45]),
                            f=var("lat lon", VALUES[3:5, 4:8]))
        expected = np.full((6, 12), np.nan)
        expected[3:5, 4:8] = VALUES[3:5, 4:8]
        self.assert_close(self.regrid(source, "global_30")["f"], expected)

    def test_true_coordinates_win_over_nominal_axes(self):
        grid, values = shapes.region(), noise(10, 12)
        source = self.write(
            cells(grid), x=var("x", np.arange(12.), units="degrees_east"),
            y=var("y", np.arange(10.), units="degrees_north"),
            f=var("y x", values, associate="lat lon"))
        self.assert_like_clean(source, grid, values)

    def test_coordinates_stored_in_another_order_than_the_field(self):
        grid, values = shapes.region(), noise(10, 12)
        self.assert_like_clean(self.write(cells(grid), f=var("x y", values.T)), grid, values)

    def test_groups_have_their_own_grids_or_inherit_one(self):
        own = {"b/" + name: one for name, one in centres(("x", "y"), LON, LAT[::-1]).items()}
        out = self.regrid(self.write(axes(LON, LAT), own, {
            "f": var("lat lon", VALUES), "a/deep/f": var("lat lon", 2 * VALUES),
            "b/f": var("y x", 3 * VALUES[::-1])}), "global_60")
        for factor, name in enumerate(("f", "a/deep/f", "b/f"), 1):
            self.assert_close(out[name], factor * MEANS)

    def test_from_overrides_the_coordinates_in_the_file(self):
        source = self.write(axes(LON + 77, LAT[::-1]), f=var("lat lon", VALUES))
        self.assert_close(self.regrid(source, "global_60", "--from", "global_30")["f"], MEANS)

    def test_reduced_gaussian_rows_have_the_gaussian_weights(self):
        lat, row_areas = shapes.gaussian(6)
        counts = np.int32([8, 12, 16, 16, 12, 8])
        values = noise(counts.sum())
        source = self.write(lat=var("lat", lat, units="degrees_north"), points=var("lat", counts),
                            f=var("rgrid", values, CDI_grid_reduced_points="points"))
        self.assert_close(self.regrid(source, "r1x1")["f"],
                          np.average(values, weights=np.repeat(row_areas / counts, counts)))


def polar_stereographic(x, y):
    return np.degrees(np.arctan2(x, -y)) - 45, 90 - 2 * np.degrees(
        np.arctan(np.hypot(x, y) / (2 * RADIUS * 0.97)))


def lambert(x, y):
    """A cone that touches the sphere at 40 N, with its origin there at 97 W."""
    n, apex = np.sin(np.radians(40)), RADIUS / np.tan(np.radians(40))
    tangent = np.tan(np.radians(25)) * (np.hypot(x, apex - y) / apex) ** (1 / n)
    return np.degrees(np.arctan2(x, apex - y)) / n - 97, 90 - 2 * np.degrees(np.arctan(tangent))


class Mappings(Case):
    X, Y = np.linspace(-1.1e6, 1.3e6, 7), np.linspace(9e5, -7e5, 5)

    def on_map(self, units="m", **mapping):
        scale = 1000 if units == "km" else 1
        named = {"grid_mapping": "crs"} if mapping else {}
        return self.write(x=var("x", np.int32(shapes.middles(self.X) / scale), units=units),
                          y=var("y", np.int32(shapes.middles(self.Y) / scale), units=units),
                          crs=var("", np.int32(0), **mapping), f=var("y x", noise(4, 6), **named))

    def assert_cells(self, found, grid):
        self.assert_same_places((found["xc_a"], found["yc_a"]), grid[:2], 1e-7)
        self.assert_close(found["area_a"], shapes.areas(grid).ravel(), 1e-9)

    def test_rotated_pole_alone_places_the_cells(self):
        for pole, first in ((-162, 39.25), -24), ((-166.92, 6.08), 152), ((0, 6.55), -24):
            with self.subTest(pole=pole):
                x, y = first + np.linspace(0, 48, 13), np.linspace(-20, 20, 11)
                source = self.write(
                    rlon=var("rlon", shapes.middles(x), standard_name="grid_longitude"),
                    rlat=var("rlat", shapes.middles(y), standard_name="grid_latitude"),
                    pole=var("", b"p", grid_mapping_name="rotated_latitude_longitude",
                             grid_north_pole_longitude=pole[0], grid_north_pole_latitude=pole[1]),
                    f=var("height rlat rlon", noise(1, 10, 12), grid_mapping="pole"))
                self.assert_cells(self.geometry(source),
                                  shapes.mapped(x, y, lambda *at: shapes.unrotate(*at, pole)))

    @needs_proj
    def test_lambert_in_metres_or_kilometres_with_descending_y(self):
        for units in "meters", "km":
            with self.subTest(units):
                source = self.on_map(units, grid_mapping_name="lambert_conformal_conic",
                                     standard_parallel=40., latitude_of_projection_origin=40.,
                                     longitude_of_central_meridian=-97., earth_radius=RADIUS)
                self.assert_cells(self.geometry(source), shapes.mapped(self.X, self.Y, lambert))

    @needs_proj
    def test_polar_stereographic_round_the_pole(self):
        source = self.on_map(grid_mapping_name="polar_stereographic", earth_radius=RADIUS,
                             straight_vertical_longitude_from_pole=-45.,
                             latitude_of_projection_origin=90.,
                             scale_factor_at_projection_origin=0.97)
        self.assert_cells(self.geometry(source), shapes.mapped(self.X, self.Y, polar_stereographic))

    @needs_proj
    def test_crs_supplies_a_projection_that_the_file_lacks(self):
        source = self.on_map("km")
        self.assert_refused(source, "r12x6", saying="--crs")
        self.assert_like_clean(source, shapes.mapped(self.X, self.Y, polar_stereographic),
                               noise(4, 6), "--crs",
                               f"+proj=stere +lat_0=90 +lon_0=-45 +k_0=0.97 +R={RADIUS}")


class Healpix(Case):
    def test_by_mapping_by_name_and_by_centres(self):
        lon, lat = shapes.healpix_ring(4)
        values = shapes.smooth(lon, lat) * noise(192)
        by_name = self.write(f=var("x", values, grid_mapping="removed")), "--from", "hp4_ring"
        expected = self.regrid(by_name[0], "r12x6", *by_name[1:])["f"]
        self.assert_close(np.average(expected, weights=shapes.regular_areas(12, 6)), values.mean(),
                          1e-4)
        forms = {
            "nside": {"crs": var("", 0, grid_mapping_name="healpix", healpix_nside=4,
                                 healpix_order="ring")},
            "level": {"crs": var("", 0, grid_mapping_name="healpix", refinement_level=2,
                                 indexing_scheme="ring")},
            "centres": centres("cell", lon, lat)}
        for form, variables in forms.items():
            with self.subTest(form):
                source = self.write(variables, f=var("cell", values, grid_mapping="crs"))
                self.assert_close(self.regrid(source, "r12x6")["f"], expected)

    def test_areas_are_equal(self):
        for nside in 1, 2, 8, 32:
            with self.subTest(nside=nside):
                areas = self.geometry(f"hp{nside}")["area_a"]
                self.assert_close(areas * 12 * nside ** 2 / shapes.SPHERE, 1, 1e-4)

    def test_four_nested_cells_make_their_parent(self):
        values = noise(192)
        out = self.regrid(self.write(f=var("cell", values)), "hpz1", "--from", "hpz2")
        self.assert_close(out["f"], values.reshape(-1, 4).mean(1), 5e-3)
