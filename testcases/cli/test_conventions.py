"""Each model's and tool's way to describe cells gives what plain CF gives."""
import numpy as np

import shapes
from support import Case, axes, cells, centres, noise, var

MESH = shapes.cube_mesh()
VALUES = noise(len(MESH.faces))
COUNTS = (MESH.faces >= 0).sum(1).astype("i4")


def ugrid(faces=MESH.faces, dimensions="face corner", topology=None, **attributes):
    return {"mesh": var("", np.int32(0), cf_role="mesh_topology", topology_dimension=2,
                        node_coordinates="node_x node_y", face_node_connectivity="face_nodes",
                        **(topology or {})),
            "node_x": var("node", MESH.node_lon, units="degrees_east"),
            "node_y": var("node", MESH.node_lat, units="degrees_north"),
            "face_nodes": var(dimensions, faces, **attributes)}


def scrip(grid, units="degrees", mask=None):
    convert = np.radians if units == "radians" else np.asarray
    lon, lat, corner_lon, corner_lat = map(convert, shapes.flat(grid))
    return {"grid_dims": var("grid_rank", np.int32(grid.lon.shape[::-1])),
            "grid_center_lon": var("grid_size", lon, units=units),
            "grid_center_lat": var("grid_size", lat, units=units),
            "grid_corner_lon": var("grid_size grid_corners", corner_lon, units=units),
            "grid_corner_lat": var("grid_size grid_corners", corner_lat, units=units),
            "grid_imask": var("grid_size", np.int32(lon * 0 + 1 if mask is None else mask.ravel()))}


class Ugrid(Case):
    def test_faces_have_the_areas_of_their_polygons(self):
        self.assert_close(self.geometry(self.write(ugrid()))["area_a"], shapes.areas(MESH.grid))

    def test_any_start_index_padding_and_order_of_dimensions(self):
        for start, padding in (0, -1), (1, -999), (1, 0), (0, 999999):
            for dimensions in "face corner", "corner face":
                with self.subTest(start=start, padding=padding, dimensions=dimensions):
                    faces = np.where(MESH.faces < 0, padding, MESH.faces + start).astype("i4")
                    mesh = ugrid(faces if dimensions == "face corner" else faces.T, dimensions,
                                 {"face_dimension": "face"}, start_index=start, _FillValue=padding)
                    source = self.write(mesh, f=var("face", VALUES, mesh="mesh", location="face"))
                    self.assert_like_clean(source, MESH.grid, VALUES)

    def test_transposed_faces_need_no_face_dimension(self):
        source = self.write(ugrid(MESH.faces.T, "corner face"), f=var("face", VALUES, mesh="mesh"))
        self.assert_like_clean(source, MESH.grid, VALUES)

    def test_cells_round_the_nodes_tile_the_sphere(self):
        source = self.write(ugrid(), f=var("node", MESH.node_lon, mesh="mesh", location="node"))
        self.assert_close(self.geometry(f"{source}:f")["area_a"].sum(), shapes.SPHERE)

    def test_nodes_and_faces_are_regridded_in_one_run(self):
        source = self.write(
            ugrid(), on_faces=var("face", shapes.smooth(*MESH.grid[:2]), mesh="mesh"),
            on_nodes=var("node", shapes.smooth(MESH.node_lon, MESH.node_lat), mesh="mesh"))
        out = self.regrid(source, "r12x6", "--method", "bilinear")
        for name in "on_faces", "on_nodes":
            self.assert_close(out[name], shapes.smooth(*out.places()), 0.1)
        self.assertFalse({"mesh", "face_nodes", "node_x"} & set(out.file.variables))

    def test_a_mesh_in_another_file_is_asked_for_and_then_used(self):
        source = self.write(f=var("time ncol", [VALUES], mesh="mesh"))
        self.assert_refused(source, "r12x6", saying="'mesh'.*--from")
        self.assert_like_clean(source, MESH.grid, VALUES, "--from", self.write(ugrid()))


class Tools(Case):
    def test_scrip_in_radians_with_a_mask(self):
        grid, values = shapes.region(), noise(10, 12)
        mask = noise(10, 12, seed=2) > 1.3
        self.assert_like_clean(self.write(f=var("j i", values)), grid,
                               np.where(mask, values, np.nan),
                               "--from", self.write(scrip(grid, "radians", mask)))

    def test_masked_cells_of_a_scrip_target_are_missing(self):
        mask = noise(10, 12) > 1.3
        source = self.write(axes(*shapes.regular_axes(12, 6)), f=var("lat lon", np.ones((6, 12))))
        out = self.regrid(source, self.write(scrip(shapes.region(), mask=mask)))
        self.assert_close(out["f"], np.where(mask, 1, np.nan))

    def test_a_rectilinear_grid_is_recognised_however_it_is_written(self):
        grid = shapes.rectilinear(np.linspace(-15, 345, 13), np.linspace(-90, 90, 7))
        forms = {"2-D": cells(grid), "list": cells(shapes.flat(grid)), "SCRIP": scrip(grid),
                 "radians": scrip(grid, "radians"), "centres": centres("y x", *grid[:2])}
        for form, variables in forms.items():
            with self.subTest(form):
                self.assert_close(self.geometry(self.write(variables))["area_a"],
                                  shapes.regular_areas(12, 6).ravel())

    def test_esmf_mesh_padded_or_ragged_with_a_mask(self):
        mask = VALUES < 1.8
        padded = np.where(MESH.faces < 0, -1, MESH.faces + 1).astype("i4")
        for faces in (var("elementCount maxNodePElement", padded, _FillValue=-1),
                      var("connectionCount", padded[padded > 0])):
            with self.subTest(faces.dimensions):
                mesh = self.write(
                    nodeCoords=var("nodeCount coordDim", np.stack(MESH[:2], 1), units="degrees"),
                    elementConn=faces, numElementConn=var("elementCount", COUNTS.astype("i1")),
                    elementMask=var("elementCount", np.int32(mask)), format="NETCDF3_64BIT_DATA")
                self.assert_like_clean(self.write(f=var("ncol", VALUES)), MESH.grid,
                                       np.where(mask, VALUES, np.nan), "--from", mesh)

    def test_oasis_grids_are_chosen_by_name_and_one_masks(self):
        grids = {"torc": shapes.region(), "lmdz": shapes.tripolar()}
        values = noise(10, 12)
        variables = {"torc.msk": var("y_torc x_torc", np.int32(values > 1.8))}
        for name, grid in grids.items():
            plane = f"y_{name} x_{name}"
            variables.update({
                f"{name}.lon": var(plane, grid.lon), f"{name}.lat": var(plane, grid.lat),
                f"{name}.clo": var("crn " + plane, np.moveaxis(grid.corner_lon, -1, 0)),
                f"{name}.cla": var("crn " + plane, np.moveaxis(grid.corner_lat, -1, 0))})
        path, source = self.write(variables), self.write(f=var("j i", values))
        self.assert_like_clean(source, grids["torc"], np.where(values > 1.8, np.nan, values),
                               "--from", f"{path}:torc")
        self.assert_refused(source, path, "--from", f"{path}:torc", saying="torc, lmdz")


class Models(Case):
    def test_mpas_in_radians_without_units_and_with_any_padding(self):
        for padding in 0, 1, len(MESH.node_lon) + 1:
            with self.subTest(padding=padding):
                mesh = self.write(
                    lonCell=var("nCells", np.radians(MESH.grid.lon % 360)),
                    latCell=var("nCells", np.radians(MESH.grid.lat)),
                    lonVertex=var("nVertices", np.radians(MESH.node_lon % 360)),
                    latVertex=var("nVertices", np.radians(MESH.node_lat)),
                    nEdgesOnCell=var("nCells", COUNTS),
                    verticesOnCell=var("nCells maxEdges", np.int32(
                        np.where(MESH.faces < 0, padding, MESH.faces + 1))))
                source = self.write(f=var("Time nCells nVertLevels", VALUES[None, :, None]),
                                    xtime=var("Time StrLen", np.array([list("0001-01")], "S1")))
                self.assert_like_clean(source, MESH.grid, VALUES, "--from", mesh)

    def test_icon_with_half_of_its_triangles_clockwise(self):
        grid = shapes.cube_mesh(split=1).grid
        values = noise(grid.lon.size)
        variables = {}
        for name, centre, corners in zip(("clon", "clat"), grid[:2], grid[2:]):
            corners = np.radians(corners[:, :3])
            corners[::2] = corners[::2, ::-1].copy()
            variables[name] = var("cell", np.radians(centre), units="radian")
            variables[name + "_vertices"] = var("cell nv", corners)
        source = self.write(f=var("time ncells", [values]), attributes={"uuidOfHGrid": "abc"})
        self.assert_refused(source, "r12x6", saying="uuid abc.*--from")
        self.assert_like_clean(source, grid, values, "--from", self.write(variables))
        other = self.write(variables, attributes={"uuidOfHGrid": "xyz"})
        self.assert_refused(source, "r12x6", "--from", other, saying="uuid abc.*uuid xyz")
        self.regrid(source, "r12x6", "--from", self.write(variables,
                                                          attributes={"uuidOfHGrid": "A-BC"}))

    def test_wrf_staggered_fields_use_their_own_points(self):
        x, y = np.linspace(-12, 12, 13), np.linspace(-10, 10, 11)
        variables = {"Times": var("Time DateStrLen", np.array([list("2000-01-01")] * 2, "S1"))}
        for name, suffix, plane, along in (
                ("T", "", "south_north west_east", (shapes.middles(x), shapes.middles(y))),
                ("U", "_U", "south_north west_east_stag", (x, shapes.middles(y))),
                ("V", "_V", "south_north_stag west_east", (shapes.middles(x), y))):
            lon, lat = shapes.unrotate(*np.meshgrid(*along))
            for key, values in (("XLONG" + suffix, lon), ("XLAT" + suffix, lat),
                                (name, shapes.smooth(lon, lat))):
                variables[key] = var("Time " + plane, np.float32([values] * 2))
        out = self.regrid(self.write(variables), "lon=20_lat=52", "--method", "bilinear")
        for name in "TUV":
            self.assert_close(out[name], shapes.smooth(20, 52), 1e-3)
        self.assertEqual(out.file["Times"][1].tobytes(), b"2000-01-01")

    def test_each_step_of_a_moving_wrf_nest_uses_its_own_coordinates(self):
        x, y = np.meshgrid(np.linspace(-12, 12, 13), np.linspace(-10, 10, 11))
        lon, lat = shapes.unrotate(np.array([x, x + 8, x + 8, x]), np.array([y, y, y - 6, y]))
        values = noise(*lon.shape)

        def regrid(steps):
            plane = "Time south_north west_east"
            return self.regrid(self.write(XLONG=var(plane, lon[steps]), XLAT=var(plane, lat[steps]),
                                          T=var(plane, values[steps])), "r72x36")["T"]

        self.assert_close(regrid(slice(None)), [regrid([step])[0] for step in range(4)])

    def test_wps_corner_arrays_are_used_though_nothing_links_them(self):
        x, y = np.array([-9, -8, -3, 0, 7.]), np.array([-5, -4, 2, 3.])
        grid, nodes = shapes.mapped(x, y), shapes.unrotate(*np.meshgrid(x, y))
        source = self.write(XLONG_M=var("Time j i", [grid.lon]), XLAT_M=var("Time j i", [grid.lat]),
                            XLONG_C=var("Time js is", nodes[:1]),
                            XLAT_C=var("Time js is", nodes[1:]))
        self.assert_close(self.geometry(source)["area_a"], shapes.areas(grid).ravel())

    def test_roms_masks_hide_the_zeros_on_land(self):
        variables = {}
        for place, columns in ("rho", 12), ("u", 11):
            lon, lat = (part[:, :columns] for part in shapes.region()[:2])
            sea = np.float64(noise(10, columns) < 1.7)
            for name, values in ("lon", lon), ("lat", lat), ("mask", sea), ("f", 7 * sea):
                variables[f"{name}_{place}"] = var(f"eta_{place} xi_{place}", values)
        out = self.regrid(self.write(variables), "r36x18")
        for name in "f_rho", "f_u":
            self.assert_close(out[name][np.isfinite(out[name])], 7)

    def test_cubed_sphere_with_a_face_dimension_and_corner_arrays(self):
        lon, lat = shapes.cube_nodes(4)
        grid = shapes.with_centres(shapes.around(lon), shapes.around(lat))
        values = noise(6, 4, 4)
        source = self.write(
            Xdim=var("Xdim", np.arange(4.), units="degrees_east"),
            Ydim=var("Ydim", np.arange(4.), units="degrees_north"),
            lons=var("nf Ydim Xdim", grid.lon, units="degrees_east"),
            lats=var("nf Ydim Xdim", grid.lat, units="degrees_north"),
            corner_lons=var("nf YCdim XCdim", lon, units="degrees_east"),
            corner_lats=var("nf YCdim XCdim", lat, units="degrees_north"),
            f=var("time lev nf Ydim Xdim", [[values]], coordinates="lons lats",
                  grid_mapping="absent"))
        self.assert_like_clean(source, shapes.flat(grid), values.ravel())

    def test_fms_supergrid_has_a_cell_for_every_second_point(self):
        x, y = shapes.unrotate(*np.meshgrid(np.linspace(-24, 24, 25), np.linspace(-20, 20, 21)))
        tile = self.write(x=var("nyp nxp", x, units="degree_east"),
                          y=var("nyp nxp", y, units="degree_north"))
        values = noise(10, 12)
        self.assert_like_clean(self.write(f=var("grid_yt grid_xt", values)), shapes.region(),
                               values, "--from", tile)
