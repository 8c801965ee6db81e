"""Which variables locate the cells, which are fields, and which grids cannot be trusted."""
import numpy as np

import shapes
from support import Case, axes, cells, centres, needs_proj, noise, var

LON, LAT = shapes.global_axes(12, 6)
LON2, LAT2 = np.meshgrid(LON, LAT)
VALUES = noise(6, 12)
REGION = shapes.region()
ON_REGION = noise(10, 12)
EAST, NORTH = {"units": "degrees_east"}, {"units": "degrees_north"}


class Coordinates(Case):
    def assert_quiet(self, out):
        self.assertNotIn("warning", out.messages)

    def test_axes_beat_positions_that_no_field_names(self):
        source = self.write(axes(LON, LAT), f=var("lat lon", VALUES),
                            lon_of_max=var("lat lon", LON2 + 30),
                            lat_of_max=var("lat lon", LAT2))
        out = self.regrid(source, "global_30")
        self.assert_close(out["f"], VALUES)
        self.assert_close(out["lat_of_max"], LAT2)
        self.assertRegex(out.messages, r"warning.*lon_of_max.*\.nc:lon_of_max")

        chosen = self.regrid(source, "global_30", "--from", f"{source}:lon_of_max")
        self.assert_close(chosen["f"], np.roll(VALUES, 1, 1))
        self.assert_quiet(chosen)

    def test_a_copy_of_the_axes_causes_no_warning(self):
        source = self.write(axes(LON, LAT), f=var("lat lon", VALUES),
                            lon2d=var("lat lon", LON2, **EAST), lat2d=var("lat lon", LAT2, **NORTH))
        self.assert_quiet(self.regrid(source, "global_30"))

    def test_declared_coordinates_beat_other_positions(self):
        source = self.write(a_lon=var("y x", REGION.lon - 20, **EAST),
                            a_lat=var("y x", 0 * REGION.lat + 7, **NORTH), **cells(REGION),
                            f=var("y x", ON_REGION))
        self.assert_like_clean(source, REGION, ON_REGION)
        latitudes = self.regrid(source, "r24x12")["a_lat"]
        self.assert_close(latitudes[np.isfinite(latitudes)], 7)

    def test_fields_that_resemble_coordinates_are_kept(self):
        fields = {"heat_lat": {}, "swell": NORTH, "p": {"grid_mapping_name": "latitude_longitude"},
                  "drift": {"standard_name": "sea_ice_to_direction", **EAST}}
        source = self.write({"jet_lat": var("lon", 0 * LON + 40, **NORTH),
                             "mean_lat": var("lat", -LAT)}, axes(LON, LAT),
                            {name: var("lat lon", VALUES, **own) for name, own in fields.items()})
        out = self.regrid(source, "global_30")
        for name in fields:
            self.assert_close(out[name], VALUES, 1e-9)
        self.assertRegex(out.messages, "(?s)skipped jet_lat.*skipped mean_lat")

    def test_positions_beat_axes_that_are_no_places(self):
        places = {"geolon": var("y x", REGION.lon), "geolat": var("y x", REGION.lat),
                  "f": var("y x", ON_REGION)}
        expected = self.regrid(self.write(places), "r24x12")["f"]
        for name, x, y, words in (
                ("nominal", 5. * np.arange(12), 3. * np.arange(10), {"long_name": "nominal h"}),
                ("indices", np.arange(12.) + 1, np.arange(10.) + 1, {}),
                ("unwritten", np.full(12, np.nan), np.full(10, np.nan), {}),
                ("zeros", np.zeros(12), np.zeros(10), {})):
            with self.subTest(name):
                out = self.regrid(self.write(places, x=var("x", x, **EAST, **words),
                                             y=var("y", y, **NORTH)), "r24x12")
                self.assert_close(out["f"], expected, 0)
                self.assert_quiet(out)

    def test_a_models_coordinates_beat_axes_that_are_one_row_and_column_of_them(self):
        places = {"nav_lon": var("y x", REGION.lon, **EAST), "f": var("y x", ON_REGION),
                  "nav_lat": var("y x", REGION.lat, **NORTH)}
        out = self.regrid(self.write(places, x=var("x", REGION.lon[0], **EAST),
                                     y=var("y", REGION.lat[:, 0], **NORTH)), "r24x12")
        self.assert_close(out["f"], self.regrid(self.write(places), "r24x12")["f"], 0)
        self.assert_quiet(out)

    def test_a_region_of_whole_degrees_from_one_causes_no_warning(self):
        def region(rows):
            return self.write(
                x=var("x", np.arange(12.) + 1, standard_name="longitude", **EAST),
                y=var("y", np.arange(rows) + 1., standard_name="latitude", **NORTH),
                f=var("y x", noise(rows, 12)))
        self.assert_quiet(self.regrid(region(10), "r36x18"))
        self.assertIn("may only number the cells", self.regrid(region(12), "r36x18").messages)

    def test_a_station_with_scalar_coordinates_is_a_target(self):
        source = self.write(axes(LON, LAT), f=var("lat lon", VALUES))
        position = {"lon": var("", -LON[2], units="degrees_west"), "lat": var("", LAT[4], **NORTH)}
        station = self.write(position, t=var("time", noise(5)))
        for ranks in (None, 2):
            out = self.regrid(source, station, "--method", "bilinear", ranks=ranks)
            self.assert_close(out["f"], VALUES[4, 2])
        radar = self.write(position, rain=var("row column", VALUES))
        self.assert_refused(source, radar, "--method", "bilinear", saying="no longitudes")

    def test_rotated_axes_that_rioxarray_labels_as_longitude_and_latitude(self):
        """This pole turns the globe by 90 degrees about its axis."""
        source = self.write(x=var("x", LON, standard_name="longitude", axis="X", **EAST),
                            y=var("y", LAT, standard_name="latitude", axis="Y", **NORTH),
                            pole=var("", 0, grid_mapping_name="rotated_latitude_longitude",
                                     grid_north_pole_longitude=-90., grid_north_pole_latitude=90.),
                            f=var("y x", VALUES, grid_mapping="pole"))
        self.assert_close(self.regrid(source, "global_30", "--method", "nearest")["f"],
                          np.roll(VALUES, 3, 1))

    def test_nominal_axes_alone_cause_a_warning(self):
        source = self.write(xh=var("xh", LON, long_name="h point nominal longitude", **EAST),
                            yh=var("yh", LAT, **NORTH), f=var("yh xh", VALUES))
        self.assertRegex(self.regrid(source, "r6x4").messages, "warning.*xh and yh.*nominal")
        plain = self.write(axes(LON, LAT), f=var("lat lon", VALUES))
        self.assertRegex(self.regrid(plain, source).messages, "warning.*xh and yh.*nominal")

    def test_the_indices_of_a_cube_tile_need_a_grid(self):
        variables = {**axes(np.arange(12.) + 5, np.arange(10.) + 3), "f": var("lat lon", ON_REGION)}
        tile = self.write(variables, attributes={"grid_type": "cubic_mosaic"})
        self.assert_refused(tile, "r6x4", saying="only number the cells.*--from")
        self.assert_like_clean(tile, REGION, ON_REGION, "--from", self.write(cells(REGION)))
        self.assert_quiet(self.regrid(self.write(variables), "r6x4"))

    def test_spellings_of_degrees(self):
        for x, y, x_sign, y_sign in (("degree_W", "degrees_south", -1, -1),
                                     ("degreesE", "degreeS", 1, -1), ("deg W", "degN", -1, 1),
                                     ("DEGREES", "degrees", 1, 1), ("\u00b0W", "\u00b0N", -1, 1),
                                     ("decimal degrees", "degs", 1, 1)):
            with self.subTest(x=x, y=y):
                source = self.write(
                    x=var("x", x_sign * LON, units=x, long_name="Longitude", bounds="edges"),
                    edges=var("x two", x_sign * (LON[:, None] + [-15, 15])),
                    y=var("y", y_sign * LAT, units=y, long_name="Latitude"), f=var("y x", VALUES))
                self.assert_close(self.regrid(source, "global_30")["f"], VALUES)

    def test_corners_in_degrees_west(self):
        source = self.write(cells(REGION), f=var("y x", ON_REGION),
                            lon=var("y x", -REGION.lon, units="degrees_west", bounds="lon_bnds"),
                            lon_bnds=var("y x nv", -REGION.corner_lon))
        self.assert_like_clean(source, REGION, ON_REGION)

    def test_one_unusable_grid_does_not_stop_the_other_fields(self):
        source = self.write(
            {"lon_v": var("lon_v", [0., 50, 20, 70], **EAST), "v": var("lat lon_v", noise(6, 4))},
            axes(LON, LAT), f=var("lat lon", VALUES))
        for ranks in (None, 2):
            out = self.regrid(source, "global_30", ranks=ranks)
            self.assert_close(out["f"], VALUES)
            self.assertRegex(out.messages, "warning: skipped v: .*out of order")
            self.assertNotIn("v", out)
        self.assert_refused(source, "r6x4", "--vars", "f,v", saying="out of order")
        described = self.launch("grid", source)
        self.assertEqual(described.returncode, 0)
        self.assertRegex(described.stdout + described.stderr, "12x6 = 72 cells")

    def test_fesom_connectivity_is_no_field(self):
        lon, lat = shapes.spiral(30)
        source = self.write(centres("nod2", lon, lat), f=var("nod2", lat),
                            nod_in_elem2D=var("N nod2", np.ones((6, 30), "i4")))
        out = self.regrid(source, "r6x4", "--method", "nearest")
        self.assertEqual(("f" in out, "nod_in_elem2D" in out), (True, False))


@needs_proj
class OnAMap(Case):
    """On this map, x and y are the longitude and the sine of the latitude, times the radius."""
    MAP = {"x": var("x", 6e6 * np.radians(LON), units="m"),
           "y": var("y", 6e6 * np.sin(np.radians(LAT / 2)), units="m"),
           "map": var("", 0, grid_mapping_name="lambert_cylindrical_equal_area", earth_radius=6e6,
                      standard_parallel=0., longitude_of_central_meridian=0.)}

    def at_centres(self, grid_mapping="map", **variables):
        source = self.write(self.MAP, variables, f=var("y x", VALUES, grid_mapping=grid_mapping))
        return self.regrid(source, self.write(axes(LON, LAT / 2)), "--method", "nearest")

    def test_the_map_beats_positions_that_no_field_names(self):
        out = self.at_centres(source_lon=var("y x", LON2 + 60, **EAST),
                              source_lat=var("y x", LAT2 / 2, **NORTH))
        self.assert_close(out["f"], VALUES)
        self.assert_close(out["source_lat"], LAT2 / 2)
        self.assertRegex(out.messages, "warning.*source_lon")

    def test_positions_are_used_if_the_map_is_unknown(self):
        out = self.at_centres(map=var("", 0, grid_mapping_name="mercator", earth_radius=-1.),
                              lon2d=var("y x", LON2 + 30, **EAST),
                              lat2d=var("y x", LAT2 / 2, **NORTH))
        self.assert_close(out["f"], np.roll(VALUES, 1, 1))

    def test_the_projection_may_be_the_second_of_two_mappings(self):
        out = self.at_centres(grid_mapping="datum: lat lon map: x y",
                              datum=var("", 0, grid_mapping_name="latitude_longitude"))
        self.assert_close(out["f"], VALUES)


class Masks(Case):
    SEA = (noise(10, 12, seed=3) > 1.3).astype(float)

    def assert_only_sea(self, source, grid, sea, *arguments, **options):
        clean = self.write(centres("y x", grid.lon, grid.lat),
                           f=var("y x", np.where(sea, grid.lat, np.nan)))
        self.assert_close(self.regrid(source, "r48x24", *arguments, **options)["f"],
                          self.regrid(clean, "r48x24")["f"])

    def test_roms_masks_on_each_staggering_with_other_coordinate_names(self):
        for where, rows, columns in (("u", 10, 11), ("v", 9, 12), ("psi", 9, 11)):
            sea = (self.SEA[:rows, :columns] * self.SEA[-rows:, :columns]
                   * self.SEA[:rows, -columns:] * self.SEA[-rows:, -columns:])
            grid = shapes.Grid(REGION.lon[:rows, :columns], REGION.lat[:rows, :columns], None, None)
            along = f"y_{where} x_{where}"
            variables = {**centres(along, grid.lon, grid.lat), "f": var(along, grid.lat * sea)}
            with self.subTest(where):
                self.assert_only_sea(self.write(variables, {f"mask_{where}": var(along, sea)}),
                                     grid, sea)
                self.assert_only_sea(self.write(variables, mask_rho=var("y_rho x_rho", self.SEA)),
                                     grid, sea, ranks=3 if where == "psi" else None)

    def test_mask_v_is_a_field_in_a_file_that_is_not_from_roms(self):
        significant = (VALUES > 1.5).astype("i4")
        out = self.regrid(self.write(axes(LON, LAT), f=var("lat lon", VALUES),
                                     mask_v=var("lat lon", significant)), "global_30")
        self.assert_close(out["f"], VALUES)
        self.assert_close(out["mask_v"], significant)

    def test_a_written_mask_is_read_back(self):
        sea = noise(6, 12, seed=4) > 1.4
        description = self.write_text(
            "gridtype=lonlat\nxsize=12\nysize=6\nxfirst=-165\nxinc=30\nyfirst=-75\nyinc=30\nmask="
            + " ".join(str(int(one)) for one in sea.ravel()))
        written = self.produce("grid", description).path
        expected = np.where(sea, VALUES, np.nan)
        bare = self.write(f=var("j i", VALUES))
        self.assert_close(self.regrid(bare, "global_30", "--from", written)["f"], expected)
        self.assert_close(self.regrid(bare, written, "--from", "global_30")["f"], expected)
