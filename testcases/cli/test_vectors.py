"""--vector, tried on a globe that turns as a solid body."""
import numpy as np

import shapes
from support import Case, axes, centres, var

X, Y = np.linspace(-30, 30, 31), np.linspace(-24, 24, 25)
TARGET = "gridtype=lonlat\nxsize=5\nysize=4\nxfirst=-6\nxinc=12\nyfirst=42\nyinc=6"


def velocity(lon, lat):
    return np.cross([0.8, 0, 0.6], shapes.to_vectors(lon, lat))


def east_north(lon, lat):
    return [(velocity(lon, lat) * unit).sum(-1) for unit in shapes.east_and_north(lon, lat)]


def along_grid(x, y):
    """The places of rotated points, and the two components along the rotated lines."""
    x, y = np.meshgrid(x, y)
    places = shapes.unrotate(x, y)
    units = [shapes.to_vectors(*shapes.unrotate(*at)) for at in ((x + 90, 0 * y), (x, y + 90))]
    return places, [(velocity(*places) * unit).sum(-1) for unit in units]


class Vectors(Case):
    def rotated(self, turned=True, names=({}, {})):
        places, components = along_grid(X, Y)
        u, v = components if turned else east_north(*places)
        return self.write(centres("y x", *places), u=var("y x", u, **names[0]),
                          v=var("y x", v, **names[1]))

    def assert_rotated(self, source, pair, method="bilinear", tolerance=2e-3):
        out = self.regrid(source, self.write_text(TARGET), "--vector", pair, "--method", method)
        self.assert_close([out[pair[0]], out[pair[2]]], east_north(*out.places()), tolerance)
        return out

    def test_east_and_north_stay_true_next_to_the_poles(self):
        lon, lat = shapes.regular_axes(72, 36)
        u, v = east_north(*np.meshgrid(lon, lat))
        source = self.write(axes(lon, lat), u=var("lat lon", u), v=var("lat lon", v))
        out = self.regrid(source, "r50x91", "--vector", "u,v", "--method", "bilinear")
        self.assert_close([out["u"], out["v"]], east_north(*out.places()), 5e-3)

    def test_components_along_a_rotated_grid_are_rotated(self):
        source = self.rotated()
        for method in "bilinear", "bicubic", "conservative", "conservative2", "nearest":
            with self.subTest(method):
                self.assert_rotated(source, "u,v:grid", method, 2e-3 if "bi" in method else 0.02)

    def test_a_grid_stored_with_x_first_keeps_its_directions(self):
        (lon, lat), (u, v) = along_grid(X, Y)
        source = self.write(centres("x y", lon.T, lat.T), u=var("x y", u.T), v=var("x y", v.T))
        self.assert_rotated(source, "u,v:grid")

    def test_standard_names_give_the_directions_and_are_updated(self):
        source = self.rotated(names=[{"standard_name": f"sea_water_{c}_velocity"} for c in "xy"])
        out = self.assert_rotated(source, "u,v")
        self.assertEqual(out.file["v"].standard_name, "northward_sea_water_velocity")
        self.assert_refused(source, "r12x6", "--vector", "v,u", saying="comes first")

    def test_components_without_metadata_are_east_and_north_with_a_warning(self):
        source = self.rotated(turned=False)
        self.assertIn("u,v:grid", self.assert_rotated(source, "u,v").messages)
        self.assertNotIn("warning", self.assert_rotated(source, "u,v:earth").messages)

    def test_staggered_components_are_brought_together(self):
        variables = {}
        for k, (name, plane, x, y) in enumerate((("U", "j is", X, shapes.middles(Y)),
                                                 ("V", "js i", shapes.middles(X), Y))):
            (lon, lat), components = along_grid(x, y)
            variables.update({f"XLONG_{name}": var(plane, lon), f"XLAT_{name}": var(plane, lat),
                              name: var(plane, components[k])})
        self.assert_rotated(self.write(variables), "U,V")

    def test_a_pair_left_as_scalars_on_a_rotated_grid_draws_a_warning(self):
        self.assertRegex(self.regrid(self.rotated(), "r12x6").messages, "warning.*--vector u,v")
