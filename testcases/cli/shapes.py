"""Grids and fields with closed forms, in degrees."""
from collections import namedtuple

import numpy as np

Grid = namedtuple("Grid", "lon lat corner_lon corner_lat")
Mesh = namedtuple("Mesh", "node_lon node_lat faces grid")  # faces are padded with -1
SPHERE = 4 * np.pi


def to_vectors(lon, lat):
    lon, lat = np.radians(lon), np.radians(lat)
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], -1)


def to_places(vectors):
    x, y, z = np.moveaxis(vectors, -1, 0)
    return np.degrees(np.arctan2(y, x)), np.degrees(np.arctan2(z, np.hypot(x, y)))


def east_and_north(lon, lat):
    return to_vectors(lon + 90, 0 * lat), to_vectors(lon, lat + 90)


def smooth(lon, lat):
    return 2 + to_vectors(lon, lat) @ [0.6, -0.48, 0.64]


def middles(edges):
    return (edges[:-1] + edges[1:]) / 2


def around(nodes):
    """The four corners of each cell, from nodes in rows and columns."""
    return np.stack([nodes[..., :-1, :-1], nodes[..., :-1, 1:], nodes[..., 1:, 1:],
                     nodes[..., 1:, :-1]], -1)


def flat(grid):
    return Grid(grid.lon.ravel(), grid.lat.ravel(),
                *(corners.reshape(grid.lon.size, -1) for corners in grid[2:]))


def areas(grid):
    """Of cells bounded by great circles, as fans of triangles."""
    corners = np.moveaxis(to_vectors(grid.corner_lon, grid.corner_lat), -2, 0)
    a = corners[0]
    return abs(sum(2 * np.arctan2((a * np.cross(b, c)).sum(-1), 1 + (a * b + b * c + c * a).sum(-1))
                   for b, c in zip(corners[1:], corners[2:])))


def regular_axes(columns, rows):
    """The centres of the grid r<columns>x<rows>, for an even number of rows."""
    return np.arange(columns) * 360 / columns, middles(np.linspace(-90, 90, rows + 1))


def regular_areas(columns, rows):
    bands = np.diff(np.sin(np.radians(np.linspace(-90, 90, rows + 1))))
    return np.outer(bands, np.full(columns, 2 * np.pi / columns))


def block_means(values):
    """By area, the valid mean and the valid share of 2 by 2 blocks of a regular global grid."""
    rows, columns = values.shape[-2:]

    def total(terms):
        weighted = terms * regular_areas(columns, rows)
        return weighted.reshape(*terms.shape[:-2], rows // 2, 2, columns // 2, 2).sum((-3, -1))

    valid = total(np.isfinite(values))
    with np.errstate(invalid="ignore"):
        return total(np.nan_to_num(values)) / valid, valid / total(np.ones_like(values))


def global_axes(columns, rows):
    """The centres of the grid global_<360 / columns>."""
    return middles(np.linspace(-180, 180, columns + 1)), middles(np.linspace(-90, 90, rows + 1))


def unrotate(rlon, rlat, pole=(-162, 39.25)):
    """The true places of coordinates about a rotated pole."""
    z = to_vectors(*pole)
    x = to_vectors(pole[0] + 180, 90 - pole[1])
    return to_places(to_vectors(rlon, rlat) @ np.array([x, np.cross(z, x), z]))


def mapped(x_edges, y_edges, mapping=unrotate):
    return Grid(*mapping(*np.meshgrid(middles(x_edges), middles(y_edges))),
                *map(around, mapping(*np.meshgrid(x_edges, y_edges))))


def rectilinear(lon_edges, lat_edges):
    return mapped(lon_edges, lat_edges, lambda lon, lat: (lon, lat))


def region():
    """10 rows of 12 rotated cells that cross Greenwich."""
    return mapped(np.linspace(-24, 24, 13), np.linspace(-20, 20, 11))


def tripolar(columns=24, rows=14):
    """A globe that is cyclic in x, and whose last row folds onto itself between two poles."""
    def mapping(x, y):
        # Joukowski's map of the stereographic plane flattens a circle round the pole to a slit.
        w = (np.tan(np.radians(90 - y) / 2) + 0.15) * np.exp(1j * np.radians(x))
        z = w + 0.15 ** 2 / w
        return np.degrees(np.angle(z)), 90 - 2 * np.degrees(np.arctan(abs(z)))

    return mapped(np.linspace(0, 360, columns + 1), np.linspace(-90, 90, rows + 1), mapping)


def cube_nodes(size):
    """The nodes of a cubed sphere, as (6, size + 1, size + 1) longitudes and latitudes."""
    a, b = np.meshgrid(*[np.tan(np.linspace(-np.pi / 4, np.pi / 4, size + 1))] * 2)
    one = np.ones_like(a)
    faces = [(one, a, b), (-a, one, b), (-one, -a, b), (a, -one, b), (-b, a, one), (b, a, -one)]
    return unrotate(*to_places(np.moveaxis(np.array(faces), 1, -1)))


def with_centres(corner_lon, corner_lat):
    return Grid(*to_places(to_vectors(corner_lon, corner_lat).sum(-2)), corner_lon, corner_lat)


def cube_mesh(size=4, split=3):
    """A cubed sphere in which one cell in `split` is cut into two triangles."""
    lon, lat = cube_nodes(size)
    keys = np.rint(to_vectors(lon, lat).reshape(-1, 3) * 1e6).astype(int)
    _, first, numbers = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    faces = []
    for i, (a, b, c, d) in enumerate(around(numbers.reshape(lon.shape)).reshape(-1, 4)):
        faces += [[a, b, c, -1], [a, c, d, -1]] if i % split == 0 else [[a, b, c, d]]
    faces = np.array(faces, "i4")
    lon, lat = lon.ravel()[first], lat.ravel()[first]
    closed = np.where(faces < 0, faces[:, 2:3], faces)
    return Mesh(lon, lat, faces, with_centres(lon[closed], lat[closed]))


def spiral(count):
    """Points spread evenly over the globe."""
    k = np.arange(count)
    return k * 137.50776405 % 360, np.degrees(np.arcsin(1 - (2 * k + 1) / count))


def gaussian(rows):
    """Latitudes from north to south, and the area of each row."""
    sines, weights = np.polynomial.legendre.leggauss(rows)
    return -np.degrees(np.arcsin(sines)), 2 * np.pi * weights


def healpix_ring(nside):
    """Centres in ring order, after Gorski and others (2005)."""
    lon, z = [], []
    for ring in range(1, 4 * nside):
        i = min(ring, 4 * nside - ring)
        count = 4 * min(i, nside)
        shift = 0.5 if i < nside or (ring - nside) % 2 == 0 else 0
        height = 1 - i * i / (3 * nside ** 2) if i < nside else 4 / 3 - 2 * i / (3 * nside)
        lon += list((np.arange(count) + shift) * 360 / count)
        z += [height if ring <= 2 * nside else -height] * count
    return np.array(lon), np.degrees(np.arcsin(z))
