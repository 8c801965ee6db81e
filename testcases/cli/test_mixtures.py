"""Oddities that real files have one at a time, here together or in another convention."""
import numpy as np

import shapes
from support import Case, axes, cells, centres, noise, var

REGION = shapes.region()
VALUES = noise(10, 12)


class Mixtures(Case):
    def test_packed_coordinates_with_the_corner_dimension_first(self):
        def packed(dimensions, degrees):
            return var(dimensions, np.int32(np.rint(degrees * 1e7)), scale_factor=1e-7)

        source = self.write(
            nav_lon=packed("y x", REGION.lon), nav_lat=packed("y x", REGION.lat),
            bounds_nav_lon=packed("nv y x", np.moveaxis(REGION.corner_lon, -1, 0)),
            bounds_nav_lat=packed("nv y x", np.moveaxis(REGION.corner_lat, -1, 0)),
            f=var("time_counter x depth y", VALUES.T[None, :, None]))
        self.assert_like_clean(source, REGION, VALUES, tolerance=1e-5)

    def test_a_curvilinear_grid_in_radians_in_a_group(self):
        variables = cells(shapes.Grid(*map(np.radians, REGION)))
        for name in "lon", "lat":
            variables[name].attributes["units"] = "radians"
        variables["f"] = var("y x", VALUES)
        source = self.write({f"ocean/{name}": one for name, one in variables.items()})
        self.assert_like_clean(source, REGION, VALUES, name="ocean/f")

    def test_two_grids_on_the_same_dimensions_go_by_the_coordinates_attribute(self):
        other = shapes.mapped(np.linspace(-22, 26, 13), np.linspace(-20, 20, 11))
        variables = {}
        for place, grid in ("t", REGION), ("u", other):
            for name, one in cells(grid).items():
                one.attributes.pop("bounds", None)
                variables[place + name] = one
            variables[place] = var("y x", VALUES, coordinates=f"{place}lon {place}lat")
        source = self.write(variables)
        self.assert_like_clean(source, REGION, VALUES, name="t")
        self.assert_like_clean(source, other, VALUES, name="u")

    def test_a_reduced_grid_as_a_single_row_without_units(self):
        lat, row_areas = shapes.gaussian(6)
        counts = [20, 24, 28, 28, 24, 20]
        lon = np.concatenate([np.arange(count) * 360 / count for count in counts])
        source = self.write(lon=var("y x", [lon]), lat=var("y x", [np.repeat(lat, counts)]))
        self.assert_close(self.geometry(source)["area_a"], np.repeat(row_areas / counts, counts))

    def test_a_rectilinear_list_with_no_centres_and_corners_that_go_round_again(self):
        grid = shapes.flat(shapes.rectilinear(np.linspace(-15, 345, 13), np.linspace(-90, 90, 7)))
        order = np.arange(10) % 4
        corners = (part[:, order] for part in grid[2:])
        source = self.write(cells(shapes.Grid(grid.lon * np.nan, grid.lat, *corners)))
        self.assert_close(self.geometry(source)["area_a"], shapes.regular_areas(12, 6).ravel())

    def test_a_rectilinear_grid_stored_as_x_by_y(self):
        lon, lat = np.meshgrid(*shapes.global_axes(12, 6), indexing="ij")
        source = self.write(centres("x y", lon, lat), f=var("x y", noise(6, 12).T))
        self.assert_close(self.regrid(source, "global_60")["f"],
                          shapes.block_means(noise(6, 12))[0])

    def test_corners_padded_with_a_fill_value(self):
        mesh = shapes.cube_mesh()
        values = noise(len(mesh.faces))
        variables = cells(mesh.grid)
        for name in "lon_bnds", "lat_bnds":
            variables[name] = var("cell nv", np.where(mesh.faces < 0, -999, variables[name].values),
                                  _FillValue=-999)
        self.assert_like_clean(self.write(variables, f=var("cell", values)), mesh.grid, values)

    def test_cells_without_area_count_for_nothing(self):
        grid = shapes.Grid(*(part.copy() for part in REGION))
        for corners in grid[2:]:
            corners[0] = corners[0, :, :1]
        inner = shapes.Grid(*(part[1:] for part in REGION))
        self.assert_like_clean(self.write(cells(grid), f=var("y x", VALUES)), inner, VALUES[1:])

    def test_a_halo_in_floats_whose_longitudes_differ_by_a_turn(self):
        grid = shapes.tripolar()
        values = noise(*grid.lon.shape)

        def wrapped(part, turn=0):
            return np.float32(np.concatenate([part, part[:, :2] + turn], 1))

        haloed = shapes.Grid(*map(wrapped, grid, (360, 0, 360, 0)))
        self.assert_like_clean(self.write(cells(haloed), f=var("y x", wrapped(values))), grid,
                               values, tolerance=1e-5)

    def test_a_repeated_first_column_that_is_missing(self):
        values = noise(6, 13)
        values[:, 12], values[:, 0] = values[:, 0], np.nan
        source = self.write(axes(np.arange(13) * 30., shapes.regular_axes(12, 6)[1]),
                            f=var("lat lon", values))
        self.assert_close(self.regrid(source, "r12x6")["f"], np.roll(values[:, 1:], 1, 1))

    def test_a_part_of_a_healpix_grid(self):
        chosen = np.arange(40, 150, 3)
        source = self.write(
            crs=var("", 0, grid_mapping_name="healpix", healpix_nside=4, healpix_order="ring"),
            cell=var("cell", chosen), f=var("cell", noise(len(chosen)), grid_mapping="crs"))
        expected = np.full(192, np.nan)
        expected[chosen] = noise(len(chosen))
        self.assert_close(self.regrid(source, "hp4_ring")["f"], expected)

    def test_ugrid_nodes_on_a_rotated_map(self):
        x, y = np.meshgrid(np.linspace(-24, 24, 13), np.linspace(-20, 20, 11))
        source = self.write(
            mesh=var("", 0, cf_role="mesh_topology", node_coordinates="x y",
                     face_node_connectivity="faces"),
            x=var("node", x.ravel(), standard_name="grid_longitude", units="degrees"),
            y=var("node", y.ravel(), standard_name="grid_latitude", units="degrees"),
            faces=var("face corner", shapes.around(np.arange(143).reshape(11, 13)).reshape(-1, 4)),
            pole=var("", 0, grid_mapping_name="rotated_latitude_longitude",
                     grid_north_pole_longitude=-162, grid_north_pole_latitude=39.25),
            f=var("face", VALUES.ravel(), mesh="mesh", grid_mapping="pole"))
        self.assert_like_clean(source, REGION, VALUES)

    def test_a_cell_list_on_an_unlimited_dimension(self):
        grid = shapes.cube_mesh().grid
        values = noise(grid.lon.size)
        source = self.write(cells(grid), f=var("cell", values), unlimited="cell")
        self.assert_like_clean(source, grid, values)

    def test_a_field_with_one_row_and_bounds(self):
        source = self.write(axes(shapes.global_axes(12, 6)[0], [15.]),
                            lat_bnds=var("lat nv", [[0., 30]]), f=var("lat lon", VALUES[:1]))
        expected = np.full((6, 12), np.nan)
        expected[3] = VALUES[0]
        self.assert_close(self.regrid(source, "global_30")["f"], expected)
