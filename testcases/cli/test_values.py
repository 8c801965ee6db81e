"""How values may be stored, and the options that say what becomes of gaps."""
import itertools
import os
import unittest

import netCDF4
import numpy as np

import shapes
from support import Case, axes, noise, var

AXES = axes(*shapes.global_axes(12, 6))
VALUES = noise(6, 12)
LAND = noise(6, 12, seed=2) > 1.6
LAND[2:4, 2:6] = True
SEA = np.where(LAND, np.nan, VALUES)
MEANS, SHARES = shapes.block_means(SEA)


class Halving(Case):
    def halve(self, field, *arguments, **options):
        return self.regrid(self.write(AXES, f=field, **options), "global_60", *arguments)


class Encodings(Halving):
    def test_packed_shorts_become_floats(self):
        packed = np.int16(np.where(LAND, -999, VALUES * 1000))
        out = self.halve(var("lat lon", packed, scale_factor=0.01, add_offset=-5., _FillValue=-999))
        self.assert_close(out["f"], shapes.block_means(packed * 0.01 - 5 + 0 * SEA)[0], 1e-5)
        self.assertEqual(out.file["f"].dtype, "f4")
        self.assertNotIn("scale_factor", out.file["f"].ncattrs())

    def test_unsigned_bytes_in_a_classic_file(self):
        stored = np.uint8(np.where(LAND, 255, VALUES * 120))
        out = self.halve(var("lat lon", stored.view("i1"), _Unsigned="true", _FillValue=-1),
                         format="NETCDF3_CLASSIC")
        self.assert_close(out["f"], shapes.block_means(stored + 0 * SEA)[0], 1e-4)

    def test_every_spelling_of_missing(self):
        for kind in np.float32, np.float64:
            default = netCDF4.default_fillvals["f8"]
            for marker, attributes in (
                    (-999, {"_FillValue": -999}), (1e20, {"missing_value": np.float32(1e20)}),
                    (1e20, {"missing_value": 1e20}), (np.nan, {}), (default, {}),
                    (np.nan, {"_FillValue": np.nan}), (default, {"_FillValue": 1e20}),
                    (1.04e34, {"_FillValue": -1.7e38, "missing_value": kind(1.04e34)}),
                    (-8, {"missing_value": kind([-9, -8])}), (-999, {"missing_value": "-999"}),
                    (0, {"valid_min": kind(1)}), (3, {"valid_max": kind(2)}),
                    (3, {"valid_range": kind([1, 2])})):
                with self.subTest(kind=kind, marker=marker, attributes=attributes):
                    stored = kind(np.where(LAND, marker, SEA))
                    out = self.halve(var("lat lon", stored, **attributes))
                    self.assert_close(out["f"], MEANS, 1e-6)
                    self.assertEqual(out.file["f"].dtype, kind)

    def test_an_inverted_valid_range_hides_nothing(self):
        out = self.halve(var("lat lon", SEA, valid_min=1e20, valid_max=-1e20))
        self.assert_close(out["f"], MEANS)

    def test_any_order_of_dimensions_with_a_mask_that_changes(self):
        values = noise(2, 3, 6, 12)
        values[values > 1.6] = np.nan
        for order in itertools.permutations(range(4)):
            with self.subTest(order=order):
                names = " ".join(("member", "lev", "lat", "lon")[k] for k in order)
                expected = shapes.block_means(values)[0]
                self.assert_close(self.halve(var(names, values.transpose(order)))["f"],
                                  expected.swapaxes(0, int(order.index(0) > order.index(1))))

    def test_any_chunks_filters_and_byte_order(self):
        values = noise(5, 3, 6, 12)
        for chunks, (kind, endian), filters in itertools.product(
                ((1, 1, 6, 12), (2, 2, 5, 7), (5, 3, 1, 1), (8, 1, 4, 12)),
                (("<f8", "little"), (">f4", "big")),
                ({"zlib": True}, {"zlib": True, "shuffle": False}, {"fletcher32": True})):
            with self.subTest(chunks=chunks, kind=kind, filters=filters):
                storage = dict(filters, chunksizes=chunks, endian=endian)
                out = self.halve(var("time lev lat lon", values.astype(kind), storage))
                self.assert_close(out["f"], shapes.block_means(values)[0], 1e-6)

    def test_fields_large_enough_for_threads_and_direct_reading(self):
        values = np.float32(noise(3, 360, 720))
        values[values > 1.9] = np.nan
        expected = shapes.block_means(values)[0]
        for storage in ({}, {"chunksizes": (1, 360, 720)}, {"chunksizes": (2, 250, 500)},
                        {"chunksizes": (2, 250, 500), "zlib": True, "complevel": 1}):
            with self.subTest(storage=storage):
                source = self.write(axes(*shapes.global_axes(720, 360)),
                                    f=var("lev lat lon", values, storage))
                self.assert_close(self.regrid(source, "global_1", "--threads", 3)["f"], expected,
                                  1e-6)

    def test_chunks_that_were_never_written_are_missing(self):
        source = self.write(AXES, f=var("time lat lon", [SEA], {"zlib": True}))
        with netCDF4.Dataset(source, "a") as dataset:
            dataset["f"][2] = SEA
        self.assert_close(self.regrid(source, "global_60")["f"], [MEANS, MEANS * np.nan, MEANS])

    def test_deflated_output_reads_back_the_same(self):
        source = self.write(AXES, f=var("time lat lon", np.float32([SEA, VALUES, SEA])))
        for target in "r30x14", "hp2", "r1000x600":
            with self.subTest(target):
                plain, small = (self.regrid(source, target, "--deflate", n) for n in (0, 4))
                self.assert_close(small["f"], plain["f"], 0)
                self.assertFalse(plain.file["f"].filters()["zlib"])
                self.assertEqual(small.file["f"].filters()["complevel"], 4)

    def test_compression_follows_the_input(self):
        out = self.halve(var("lat lon", SEA, {"zlib": True, "complevel": 2}))
        self.assertEqual(out.file["f"].filters()["complevel"], 2)

    def test_no_time_steps_give_none(self):
        for deflate in 0, 1:
            out = self.halve(var("time lat lon", np.zeros((0, 6, 12))), "--deflate", deflate)
            self.assertEqual(out.file["f"].shape, (0, 3, 6))
            self.assertTrue(out.file.dimensions["time"].isunlimited())


class Integers(Halving):
    def test_nearest_and_dominant_keep_every_type(self):
        for kind, method in itertools.product("i1 u1 i2 u2 i4 u4 i8 u8".split(),
                                              ("nearest", "dominant")):
            with self.subTest(kind=kind, method=method):
                top = min(np.iinfo(kind).max, 2 ** 52) - 2
                classes = (top - np.arange(72).reshape(6, 12)).astype(kind)
                source = self.write(AXES, f=var("lat lon", classes * ~LAND, _FillValue=0))
                out = self.regrid(source, "global_15", "--method", method)
                self.assertEqual(out.file["f"].dtype, kind)
                self.assert_close(out["f"], np.kron(classes + 0 * SEA, np.ones((2, 2))), 0)

    def test_dominant_takes_the_class_with_the_most_area(self):
        classes = np.int8(VALUES * 3)
        shares = [shapes.block_means(1. * (classes == k))[0] for k in range(6)]
        out = self.halve(var("lat lon", classes), "--method", "dominant")
        self.assert_close(np.choose(np.int8(out["f"]), shares), np.max(shares, 0))

    def test_averaged_classes_become_floats_with_a_warning(self):
        classes = np.int8(VALUES > 1.5)
        out = self.halve(var("lat lon", classes, flag_values=np.int8([0, 1]), flag_meanings="a b"),
                         "--method", "f=conservative")
        self.assert_close(out["f"], shapes.block_means(1. * classes)[0], 1e-6)
        self.assertRegex(out.messages, "warning.*dominant")


class Gaps(Halving):
    def test_normalize_cell_divides_by_the_whole_cell(self):
        self.assert_close(self.halve(var("lat lon", SEA), "--normalize", "cell")["f"],
                          MEANS * SHARES)

    def test_min_coverage_drops_cells_below_it(self):
        for least in 0.3, 0.7, 1:
            self.assert_close(self.halve(var("lat lon", SEA), "--min-coverage", least)["f"],
                              np.where(SHARES >= least - 1e-9, MEANS, np.nan))

    def test_coverage_is_the_valid_fraction(self):
        self.assert_close(self.halve(var("lat lon", SEA), "--write-coverage")["f_coverage"], SHARES)

    def test_value_times_coverage_times_area_is_conserved(self):
        source = self.write(AXES, f=var("lat lon", SEA))
        for method in "conservative", "conservative2":
            out = self.regrid(source, "r14x10", "--write-coverage", "--method", method)
            total = np.nansum(out["f"] * out["f_coverage"] * shapes.regular_areas(14, 10))
            self.assert_close(total, np.nansum(SEA * shapes.regular_areas(12, 6)))

    def test_fill_takes_the_nearest_valid_source_of_each_step(self):
        steps = np.array([SEA, SEA[::-1], SEA])
        source = self.write(AXES, f=var("time lat lon", steps))
        plain = self.regrid(source, "r22x14")
        filled = self.regrid(source, "r22x14", "--fill", "nearest")
        sources = shapes.to_vectors(*np.meshgrid(*shapes.global_axes(12, 6)))
        for values, before, after in zip(steps, plain["f"], filled["f"]):
            gaps, valid = np.isnan(before), np.isfinite(values)
            self.assert_close(after[~gaps], before[~gaps], 0)
            closeness = shapes.to_vectors(*plain.places())[gaps] @ sources[valid].T
            chosen = after[gaps, None] == values[valid]
            self.assert_close(np.where(chosen, closeness, -1).max(1), closeness.max(1))


class Memory(Case):
    def peak_kib(self, steps, storage):
        values = np.ones((steps, 180, 360), "f4")
        source = self.write(axes(*shapes.regular_axes(360, 180)),
                            f=var("time lat lon", values, storage))
        done = self.launch("regrid", source, "--to", "r120x60", "-o", "out.nc", "--threads", 2,
                           prefix=("time", "--format", "%M"))
        self.assertEqual(done.returncode, 0, done.stderr)
        return int(done.stderr.split()[-1])

    @unittest.skipIf("ASAN_OPTIONS" in os.environ, "the sanitizer holds on to freed memory")
    def test_the_peak_does_not_grow_with_the_number_of_steps(self):
        for storage in {}, {"zlib": True, "complevel": 1, "shuffle": False}:
            with self.subTest(storage=storage):
                # The added steps hold 50 MiB.
                self.assertLess(self.peak_kib(400, storage) - self.peak_kib(200, storage), 8 << 10)
