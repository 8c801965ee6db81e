"""Values that are stored in unusual ways or places are read as their writers meant."""
import ctypes

import netCDF4
import numpy as np

from support import Case, axes, centres, noise, var

GRID = axes(np.arange(0, 360, 30.0), np.arange(-75, 90, 30.0))
HID = ctypes.c_int64
DEFAULT = HID(0)


class UndeclaredFill(Case):
    def regrid_with_hole(self, fill, kind, **attributes):
        values = np.full((6, 12), 3, kind)
        values[2, 5] = fill
        return self.regrid(self.write(GRID, f=var("lat lon", values), attributes=attributes),
                           "r4x2")["f"]

    def test_is_missing_if_the_file_names_its_model(self):
        for fill, kind, attributes in ((-1e34, "f4", {"source": "MPAS"}),
                                       (-1e34, "f8", {"model_name": "mpas"}),
                                       (-9.99999979e33, "f8", {"model_name": "mpas"}),
                                       (1e37, "f4", {"type": "ROMS/TOMS history file"}),
                                       (1e30, "f8", {"source": "sea ice model: CICE"}),
                                       (1e30, "f4", {"source": "Los Alamos Sea Ice Model, v6"}),
                                       (1e36, "f8", {"source": "Community Land Model CLM4.0"}),
                                       (1e36, "f4", {"title": "ELM History file information"}),
                                       (-2**30, "f4",
                                        {"source": "Data from Met Office Unified Model"})):
            with self.subTest(fill=fill, kind=kind):
                self.assert_close(self.regrid_with_hole(fill, kind, **attributes), 3, 1e-6)

    def test_is_a_value_in_the_file_of_another_model(self):
        self.assertGreater(self.regrid_with_hole(1e30, "f8", model_name="mpas").max(), 1e27)

    def test_mpas_is_known_by_its_dimensions_when_the_mesh_is_in_another_file(self):
        lon, lat = (one.ravel() for one in np.meshgrid(GRID["lon"].values, GRID["lat"].values))
        values = np.where(lon == 60, -1e34, 3).astype("f4")
        found = self.regrid(self.write(f=var("nCells", values)), "r12x6", "--method", "nearest",
                            "--from", self.write(centres("nCells", lon, lat)))
        self.assert_close(found["f"], np.where(found.places()[0] == 60, np.nan, 3))


class UnsignedByRange(Case):
    def read_back(self, stored, method="bilinear", **attributes):
        source = self.write(GRID, f=var("lat lon", np.full((6, 12), stored), **attributes),
                            format="NETCDF3_CLASSIC")
        return self.regrid(source, "r4x2", "--method", method)["f"]

    def test_a_range_that_only_unsigned_numbers_reach(self):
        byte, short = np.uint8(200).view("i1"), np.uint16(50000).view("i2")
        for method in ("bilinear", "nearest"):
            for stored, wanted, attributes in (
                    (short, 50000, {"valid_range": np.array([0, 65000], "i4")}),
                    (byte, 200, {"valid_min": np.int16(1), "valid_max": np.int16(254)}),
                    (byte, 200, {"valid_range": np.array([0, -6], "i1")}),
                    (byte, 100, {"valid_range": np.array([0, 255], "i2"), "scale_factor": 0.5})):
                with self.subTest(method=method, attributes=attributes):
                    self.assert_close(self.read_back(stored, method, **attributes), wanted, 1e-3)

    def test_other_ranges_leave_numbers_signed(self):
        for wanted, attributes in (
                (-56, {"valid_range": np.array([-100, 200], "i2")}),
                (-56, {"valid_range": np.array([127, -128], "i1")}),
                (-56, {"valid_max": np.int16(255), "_Unsigned": "false"}),
                (144, {"valid_range": np.array([100, 250], "f4"), "add_offset": 200.0})):
            with self.subTest(attributes=attributes):
                self.assert_close(self.read_back(np.int8(-56), **attributes), wanted, 1e-3)


class OtherFiles(Case):
    """The variables are large enough to be read without HDF5, if they lay in the file itself."""

    SHAPE = (600, 900)

    def setUp(self):
        super().setUp()
        self.hdf5 = ctypes.CDLL(netCDF4._netCDF4.__file__)
        for name in ("H5Fopen", "H5Fcreate", "H5Screate_simple", "H5Pcreate", "H5Dcreate2"):
            getattr(self.hdf5, name).restype = HID
        self.grid = axes(np.arange(900) * 0.4, (np.arange(600) + 0.5) * 0.3 - 90)
        self.values = noise(*self.SHAPE)
        self.space = HID(self.hdf5.H5Screate_simple(2, (ctypes.c_uint64 * 2)(*self.SHAPE), None))

    def new_properties(self):
        return HID(self.hdf5.H5Pcreate(HID.in_dll(self.hdf5, "H5P_CLS_DATASET_CREATE_ID_g")))

    def create(self, file, properties, writes):
        double = HID.in_dll(self.hdf5, "H5T_NATIVE_DOUBLE_g")
        dataset = HID(self.hdf5.H5Dcreate2(file, b"f", double, self.space, DEFAULT, properties,
                                           DEFAULT))
        if writes:
            self.hdf5.H5Dwrite(dataset, double, DEFAULT, DEFAULT, DEFAULT,
                               self.values.ctypes.data_as(ctypes.c_void_p))
        self.hdf5.H5Dclose(dataset)

    def write_other(self, properties):
        path = bytes(self.new_path(".h5"))
        file = HID(self.hdf5.H5Fcreate(path, 2, DEFAULT, DEFAULT))
        self.create(file, properties, writes=True)
        self.hdf5.H5Fclose(file)
        return path

    def assert_reads(self, add_variable):
        source = self.write(self.grid, own=var("member lat lon", np.zeros((2, *self.SHAPE))))
        file = HID(self.hdf5.H5Fopen(bytes(source), 1, DEFAULT))
        add_variable(file)
        self.hdf5.H5Fclose(file)
        found = self.regrid(source, self.write(self.grid), "--method", "nearest", "--vars", "f")
        self.assert_close(found["f"], self.values, 0)

    def test_external_link(self):
        chunked = self.new_properties()
        self.hdf5.H5Pset_chunk(chunked, 2, (ctypes.c_uint64 * 2)(300, 900))
        for properties in (DEFAULT, chunked):
            other = self.write_other(properties)
            self.assert_reads(lambda file: self.hdf5.H5Lcreate_external(other, b"f", file, b"f",
                                                                        DEFAULT, DEFAULT))

    def test_virtual_dataset(self):
        properties = self.new_properties()
        self.hdf5.H5Pset_virtual(properties, self.space, self.write_other(DEFAULT), b"f",
                                 self.space)
        self.assert_reads(lambda file: self.create(file, properties, writes=False))

    def test_external_storage(self):
        properties = self.new_properties()
        self.hdf5.H5Pset_external(properties, bytes(self.new_path(".raw")), HID(0),
                                  ctypes.c_uint64(self.values.nbytes))
        self.assert_reads(lambda file: self.create(file, properties, writes=True))


class Paths(Case):
    def test_backslashes_in_the_names_of_files_and_folders(self):
        values = noise(6, 12)
        folder = self.folder / "a\\b"
        folder.mkdir()
        source = self.write(GRID, f=var("lat lon", values, {"zlib": True}))
        source = source.rename(folder / "in\\put.nc")
        done = self.launch("regrid", source, "--to", source, "-o", folder / "out\\put.nc")
        self.assertEqual(done.returncode, 0, done.stderr)
        with netCDF4.Dataset((folder / "out\\put.nc").rename(self.new_path())) as output:
            self.assert_close(output["f"][...], values)
