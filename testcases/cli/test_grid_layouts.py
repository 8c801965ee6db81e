"""Gathered points, zonal means, reduced rows, Exodus meshes and elements in parts."""
import numpy as np

import shapes
from support import Case, axes, cells, centres, noise, var

LON, LAT = shapes.global_axes(12, 6)


def points(indices, along):
    return var("point", np.asarray(indices, "i4"), compress=along)


class Gathered(Case):
    def test_an_unsorted_list_between_other_dimensions(self):
        values = noise(2, 6, 12, 3)
        land = np.random.default_rng(2).permutation(72)[:40]
        source = self.write(axes(LON, LAT), point=points(land, "lat lon"),
                            f=var("time point soil", values.reshape(2, 72, 3)[:, land]))
        expected = np.where(np.isin(np.arange(72), land).reshape(6, 12),
                            np.moveaxis(values, -1, 1), np.nan)
        for ranks in (None, 3):
            out = self.regrid(source, "global_30", ranks=ranks)
            self.assert_close(out["f"], expected)
            self.assertEqual(set(out.file.variables), {"f", "lon", "lat", "lon_bnds", "lat_bnds"})

    def test_packed_points_of_a_curvilinear_grid_with_depth(self):
        grid, stored = shapes.region(), (100 * noise(2, 10, 12)).astype("i2")
        wet = np.flatnonzero(stored > 130)
        gathered = self.write(cells(grid), z=var("z", [1., 2]), point=points(wet, "z y x"),
                              f=var("point", stored.ravel()[wet], {"zlib": True}, scale_factor=0.5))
        full = self.write(cells(grid), f=var("z y x", np.where(stored > 130, stored / 2, np.nan)))
        self.assert_close(self.regrid(gathered, "r24x12")["f"], self.regrid(full, "r24x12")["f"],
                          1e-5)

    def test_land_models_count_from_one(self):
        expected = np.full((6, 12), np.nan)
        expected[1, 2], expected[5, 11] = 5, 6
        for attributes, own in (({"Conventions": "GDT 1.2"}, {}), ({}, {"start_index": 1})):
            source = self.write(axes(LON, LAT), attributes=attributes, f=var("point", [5., 6]),
                                point=var("point", [15, 72], compress="lat lon", **own))
            self.assert_close(self.regrid(source, "global_30")["f"], expected)

    def test_points_with_their_own_coordinates(self):
        land, values = np.array([40, 14, 15, 59]), noise(4)
        expected = np.full(72, np.nan)
        expected[land] = values
        own = {"x": var("point", LON[land % 12], units="degrees_east"),
               "y": var("point", LAT[land // 12], units="degrees_north")}
        for start in (0, 1):
            source = self.write(axes(LON, LAT), own, point=points(land + start, "lat lon"),
                                f=var("point", values, coordinates="x y"))
            self.assert_close(self.regrid(source, "global_30")["f"].ravel(), expected)
        out = self.regrid(self.write(f=var("point", values)), "global_30", "--from", source,
                          "--method", "nearest")
        self.assert_close(out["f"].ravel()[land], values)

    def test_a_list_over_other_dimensions_is_copied(self):
        source = self.write(axes(LON, LAT), f=var("lat lon", noise(6, 12)), a=var("a", [1, 2]),
                            b=var("b", [1, 2]), point=points([0, 3], "a b"),
                            g=var("point", [5., 6]))
        out = self.regrid(source, "r6x4")
        self.assert_close(out["g"], [5, 6])
        self.assert_close(out["point"], [0, 3])

    def test_points_with_only_their_own_coordinates_stay_points(self):
        source = self.write(centres("point", [-75., 105], [15., 15]), point=points([0, 3], "a b"),
                            g=var("a b", noise(2, 2)), f=var("point", [5., 6]))
        self.assert_close(self.regrid(source, "lon=100_lat=14", "--method", "nearest")["f"], 6)

    def test_a_wrong_list_is_rejected(self):
        for indices, saying in (([1, 72], "72 points are numbered from 0"), ([4, 4], "4 twice")):
            source = self.write(axes(LON, LAT), point=points(indices, "lat lon"),
                                f=var("point", [1., 2]))
            self.assert_refused(source, "r6x4", saying=saying)


class Rows(Case):
    def test_zonal_means_go_round_the_globe(self):
        values = noise(6)
        forms = (
            self.write(axes([100.], LAT),
                       f=var("lat lon", values[:, None], cell_methods="time: lon: mean")),
            self.write(lat=axes(LON, LAT)["lat"],
                       f=var("lat", values, cell_methods="longitude: mean time: mean")),
            self.write(axes([0.], LAT), f=var("lat lon", values[:, None]),
                       attributes={"history": "Mon Jan 01: cdo -s zonmean in.nc out.nc"}))
        for source, methods in zip(forms, ("bilinear nearest idw", "bicubic", "conservative")):
            for method in methods.split():
                with self.subTest(method):
                    self.assert_close(self.regrid(source, "global_30", "--method", method)["f"],
                                      values[:, None] + 0 * LON)

    def test_one_column_of_cell_means_is_no_zonal_mean(self):
        source = self.write(axes([100.], LAT),
                            f=var("lat lon", noise(6, 1), cell_methods="lat: lon: mean"))
        self.assert_refused(source, "r6x4", saying="points")

    def test_a_column_that_cdo_cut_out_is_no_zonal_mean(self):
        for lon, history in ((0., "cdo sellonlatbox,-1,1,-90,90 zonal_wind.nc out.nc"),
                             (30., "cdo sellonlatbox,29,31,-90,90 -sub a.nc -zonmean a.nc b.nc")):
            source = self.write(axes([lon], LAT), f=var("lat lon", noise(6, 1)),
                                attributes={"history": history})
            self.assert_refused(source, "r6x4", saying="points")

    def test_reduced_rows_whose_latitudes_have_a_dimension_of_their_own(self):
        lat, row_areas = shapes.gaussian(4)
        counts, rows = np.array([4, 8, 8, 4], "i4"), noise(4)
        source = self.write(
            phi=var("phi", lat, units="degrees_north"), lengths=var("lengths", counts),
            f=var("time rgrid", [np.repeat(rows, counts)], CDI_grid_latitudes="phi",
                  CDI_grid_reduced_points="lengths"))
        halves = (rows * row_areas).reshape(2, 2).sum(1) / (2 * np.pi)
        self.assert_close(self.regrid(source, "r4x2")["f"][0], halves[::-1, None] + np.zeros(4))


class Exodus(Case):
    MESH = shapes.cube_mesh()
    NODES = shapes.to_vectors(MESH.node_lon, MESH.node_lat).T
    COUNTS = (MESH.faces >= 0).sum(1)
    VALUES = noise(COUNTS.size)
    TOGETHER = {"coord": var("num_dim num_nodes", NODES)}

    def block(self, number, nodes, kind):
        return {f"connect{number}": var(f"num_el_in_blk{number} num_nod_per_el{number}", nodes + 1,
                                        elem_type=kind)}

    def test_blocks_follow_each_other_and_higher_order_nodes_are_ignored(self):
        faces, order = self.MESH.faces, np.argsort(self.COUNTS, kind="stable")
        quadrilaterals = faces[self.COUNTS == 4]
        mesh = self.write(
            {"coord" + axis: var("num_nodes", 7 * one) for axis, one in zip("xyz", self.NODES)},
            self.block(1, faces[self.COUNTS == 3, :3], "TRI3"),
            self.block(2, np.hstack([quadrilaterals, quadrilaterals[::-1]]), "QUAD8"))
        data = self.write(f=var("ncol", self.VALUES[order]))
        self.assert_like_clean(data, self.MESH.grid, self.VALUES, "--from", mesh)

    def test_global_ids_give_the_order(self):
        variables = dict(self.TOGETHER)
        for number, count in ((1, 3), (2, 4)):
            chosen = np.flatnonzero(self.COUNTS == count)
            variables.update(self.block(number, self.MESH.faces[chosen, :count], f"SHELL{count}"))
            variables[f"global_id{number}"] = var(f"num_el_in_blk{number}", chosen + 1)
        clean = self.write(cells(self.MESH.grid), f=var("cell", self.VALUES))
        self.assert_close(self.regrid(clean, self.write(variables), ranks=3)["f"], self.VALUES)

        variables["global_id1"].values[0] = 2
        self.assert_refused(clean, self.write(variables), saying="global_id")

    def test_polygons_in_one_list(self):
        mesh = self.write(
            self.TOGETHER, ebepecnt1=var("num_el_in_blk1", self.COUNTS),
            connect1=var("num_nod_per_el1", self.MESH.faces[self.MESH.faces >= 0] + 1,
                         elem_type="nsided"))
        data = self.write(f=var("ncol", self.VALUES))
        self.assert_like_clean(data, self.MESH.grid, self.VALUES, "--from", mesh)

    def test_meshes_that_are_not_on_a_sphere_are_rejected(self):
        faces = self.MESH.faces[self.COUNTS == 4]
        for nodes, kind, saying in ((self.NODES[:2], "QUAD", "x, y and z"),
                                    (self.NODES + 2, "QUAD", "not on a sphere"),
                                    (self.NODES, "TETRA", "not a surface")):
            mesh = self.write(self.block(1, faces, kind), coord=var("num_dim num_nodes", nodes))
            self.assert_fails(("grid", mesh), saying)


class Parts(Case):
    """Three elements, made of cells of a region. The first has a distant and a clockwise part."""
    GRID = shapes.flat(shapes.mapped(np.linspace(-66, 66, 31), np.linspace(-6, 6, 5)))
    ELEMENTS = ([31, 32, 62, 119], [35], [70, 39])

    def mesh(self, **variables):
        nodes = np.stack([self.GRID.corner_lon.ravel(), self.GRID.corner_lat.ravel()], 1)
        lists = [[number for cell in element
                  for number in (-9, *(4 * cell + np.arange(1, 5))[::-1 if cell == 62 else 1])][1:]
                 for element in self.ELEMENTS]
        return self.write(
            variables, nodeCoords=var("nodeCount coordDim", nodes, units="degrees"),
            elementConn=var("connectionCount", np.concatenate(lists).astype("i4"),
                            polygon_break_value=np.int32(-9)),
            numElementConn=var("elementCount", [len(one) for one in lists]))

    def test_as_a_target_an_element_averages_over_its_parts(self):
        values, areas = noise(120), shapes.areas(self.GRID)
        source = self.write(cells(self.GRID), f=var("cell", values))
        expected = [np.average(values[one], weights=areas[one]) for one in self.ELEMENTS]
        out = self.regrid(source, self.mesh(), ranks=2)
        self.assert_close(out["f"], expected)
        self.assert_close(self.regrid(source, out.path)["f"], expected)

    def test_as_a_source_an_element_covers_its_parts_and_nothing_between(self):
        values = np.full(120, np.nan)
        for number, element in enumerate(self.ELEMENTS):
            values[element] = number
        source = self.mesh(f=var("elementCount", [0., 1, 2]))
        whole = self.write(cells(self.GRID), f=var("cell", values))
        self.assert_close(self.regrid(source, whole)["f"], values)
        self.assert_close(self.regrid(source, "r180x90")["f"], self.regrid(whole, "r180x90")["f"])
