"""A valid file of each convention, and the ways in which one thing in it can be wrong."""
import numpy as np

import shapes
from support import axes, cells, centres, noise, var

PERILOUS = "%s%n%999999d$(id>x)`id>x`"


def _on_axes():
    lon, lat = shapes.regular_axes(12, 6)
    return {**axes(lon, lat),
            "lat": var("lat", lat, units="degrees_north", bounds="edges"),
            "edges": var("lat two", np.stack([lat - 15, lat + 15], 1)),
            "time": var("time", [0., 1.], units="days since 2000-01-01", calendar="noleap"),
            "f": var("time lat lon", np.int16(noise(2, 6, 12) * 10), scale_factor=0.5,
                     add_offset=3., missing_value=np.int16(12), valid_min=np.int16(11),
                     valid_range=np.int16([11, 18]), units="K")}


def _on_map(units, step, **mapping):
    return {"x": var("x", step * np.arange(6.), units=units, axis="X"),
            "y": var("y", step * np.arange(4.), units=units, axis="Y"),
            "crs": var("", np.int32(0), **mapping),
            "f": var("y x", noise(4, 6), grid_mapping="crs")}


def _meshes():
    mesh = shapes.cube_mesh(2)
    faces = np.int32(mesh.faces + 1)
    counts = np.int32((faces > 0).sum(1))
    field = var("face", noise(len(faces)))
    return {
        "UGRID": {"mesh": var("", np.int32(0), cf_role="mesh_topology", face_dimension="face",
                              node_coordinates="lon lat", face_node_connectivity="faces"),
                  **centres("node", *mesh[:2]), "f": field,
                  "faces": var("face corner", faces, start_index=1, _FillValue=0)},
        "ESMF": {"nodeCoords": var("node two", np.stack(mesh[:2], 1), units="degrees"),
                 "elementConn": var("link", faces[faces > 0], start_index=1),
                 "numElementConn": var("face", counts), "f": field},
        "MPAS": {"lonCell": var("face", np.radians(mesh.grid.lon)),
                 "latCell": var("face", np.radians(mesh.grid.lat)),
                 "lonVertex": var("node", np.radians(mesh.node_lon)),
                 "latVertex": var("node", np.radians(mesh.node_lat)), "f": field,
                 "nEdgesOnCell": var("face", counts), "verticesOnCell": var("face corner", faces)}}


def samples():
    """By name, the variables of files that hold the field f."""
    region = shapes.region()
    flat = shapes.flat(region)
    return {
        "axes": _on_axes(),
        "cells": {**cells(region), "f": var("y x", noise(10, 12), coordinates="lon lat")},
        "points": {**centres("cell", *shapes.spiral(60)), "f": var("cell", noise(60))},
        "rotated": _on_map("degrees", 8, grid_mapping_name="rotated_latitude_longitude",
                           grid_north_pole_longitude=-162., grid_north_pole_latitude=39.,
                           north_pole_grid_longitude=20.),
        "Lambert": _on_map("km", 800, grid_mapping_name="lambert_conformal_conic",
                           standard_parallel=40., longitude_of_central_meridian=-97.,
                           false_easting=900., earth_radius=6e6),
        "HEALPix": {"crs": var("", 0, grid_mapping_name="healpix", healpix_nside=2,
                               healpix_order="ring"),
                    "f": var("cell", noise(48), grid_mapping="crs")},
        "SCRIP": {"grid_dims": var("rank", np.int32([12, 10])),
                  "grid_center_lon": var("cell", flat.lon, units="degrees"),
                  "grid_center_lat": var("cell", flat.lat, units="degrees"),
                  "grid_corner_lon": var("cell corner", flat.corner_lon, units="degrees"),
                  "grid_corner_lat": var("cell corner", flat.corner_lat, units="degrees"),
                  "grid_imask": var("cell", np.int32(noise(120) < 1.8)),
                  "f": var("cell", noise(120))},
        **_meshes()}


def with_attribute(variables, name, key, value):
    variable = variables[name]
    return {**variables, name: variable._replace(attributes={**variable.attributes, key: value})}


def with_values(variables, name, values, dimensions=None):
    variable = variables[name]
    attributes = {key: one for key, one in variable.attributes.items() if key != "_FillValue"}
    dimensions = " ".join(variable.dimensions) if dimensions is None else dimensions
    return {**variables, name: var(dimensions, values, **attributes)}


def with_length(variables, dimension, length):
    return {name: one._replace(values=one.values[tuple(
        slice(length if own == dimension else None) for own in one.dimensions) + (...,)])
        for name, one in variables.items()}


def wrong_attributes(variables):
    """Yields a description and the damaged variables, as do those below."""
    for name, variable in variables.items():
        for key in sorted(set(variable.attributes) - {"_FillValue"}):
            is_text = isinstance(variable.attributes[key], str)
            for value in PERILOUS, "", np.nan, [3, 2, 1], 7 if is_text else -1e300:
                yield f"{name}:{key} = {value!r}", with_attribute(variables, name, key, value)


def wrong_variables(variables):
    for name, variable in variables.items():
        shape, dimensions = variable.values.shape, " ".join(variable.dimensions)
        yield f"no {name}", {key: one for key, one in variables.items() if key != name}
        for value in np.nan, np.inf, -1e300, 0, 2 ** 62, b"x":
            yield f"{name} = {value}", with_values(variables, name, np.full(shape, value))
        yield f"{name} of strings", with_values(variables, name, np.full(shape, "1", object))
        if name != dimensions:  # NetCDF cannot store these under the name of a dimension
            yield f"{name} a scalar", with_values(variables, name, 1., "")
            yield f"{name} elsewhere", with_values(variables, name, [1., 2., 3.], "other")
        yield f"{name} with more", with_values(
            variables, name, np.stack([variable.values] * 3, -1), dimensions + " more")


def wrong_dimensions(variables):
    for dimension in sorted({own for one in variables.values() for own in one.dimensions}):
        for length in 0, 1:
            yield f"{dimension} of length {length}", with_length(variables, dimension, length)


def all_kinds(variables):
    for kind in wrong_attributes, wrong_variables, wrong_dimensions:
        yield from kind(variables)
