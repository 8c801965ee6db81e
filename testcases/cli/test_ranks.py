"""The same bits alone and on three ranks."""
import numpy as np

import shapes
from support import Case, centres, noise, var


def patchy(*shape):
    return np.where(noise(*shape, seed=2) > 1.7, np.nan, noise(*shape))


class SameBits(Case):
    def assert_same_bits(self, *arguments):
        alone, shared = (self.produce(*arguments, ranks=ranks).file for ranks in (None, 3))
        self.assertEqual(list(alone.variables), list(shared.variables))
        for name in alone.variables:
            self.assertGreater(np.ma.count(alone[name][...]), 0)
            self.assertTrue(alone[name][...].tobytes() == shared[name][...].tobytes(), name)

    def ocean(self):
        lon, lat = (np.concatenate([part, part[:, :2]], 1) for part in shapes.tripolar()[:2])
        return self.write(centres("y x", lon, lat), u=var("time y x", noise(3, 14, 26)),
                          v=var("time y x", patchy(3, 14, 26), {"zlib": True}))

    def test_inferred_corners_with_a_halo(self):
        self.assert_same_bits("regrid", self.ocean(), "--to", "r20x10", "--method", "conservative2",
                              "--write-coverage")

    def test_filled_vectors(self):
        self.assert_same_bits("regrid", self.ocean(), "--to", "c6", "--method", "bilinear",
                              "--fill", "nearest", "--vector", "u,v:grid")

    def test_deflated_output(self):
        self.assert_same_bits("regrid", self.ocean(), "--to", "r100x50", "--deflate", 3)

    def test_fewer_target_cells_than_ranks(self):
        self.assert_same_bits("regrid", self.ocean(), "--to", "r1x1")

    def test_ugrid_nodes(self):
        mesh = shapes.cube_mesh()
        source = self.write(
            centres("node", *mesh[:2]), faces=var("face corner", mesh.faces),
            mesh=var("", 0, cf_role="mesh_topology", node_coordinates="lon lat",
                     face_node_connectivity="faces"), f=var("node", patchy(len(mesh.node_lon))))
        for method in "conservative", "bilinear":
            self.assert_same_bits("regrid", source, "--to", "r20x10", "--method", method)

    def test_points_without_bounds(self):
        source = self.write(centres("n", *shapes.spiral(300)), f=var("n lev", patchy(300, 2)))
        for method in "bilinear", "idw":
            self.assert_same_bits("regrid", source, "--to", "hp4", "--method", method)

    def test_writing_and_reading_weights(self):
        source = self.ocean()
        for method, layout in ("conservative2", "esmf"), ("bicubic", "scrip"):
            options = "--method", method, "--layout", layout
            self.assert_same_bits("weights", "--from", source, "--to", "O4", *options)
            self.assert_same_bits("regrid", source, "--to", "O4",
                                  "--weights", self.weights(source, "O4", *options).path)
