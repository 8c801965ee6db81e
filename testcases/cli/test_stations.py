"""The names and ids of a target of points."""
import unittest

import numpy as np

import shapes
from support import Case, axes, centres, var

LON, LAT = shapes.global_axes(36, 18)
NAMES = ["Tromsø", "Lima", "Perth"]


class Stations(Case):
    def test_names_and_ids_follow_their_points(self):
        codes = np.array([list("ENTC"), list("SPJC"), list("YPPH")], "S1")
        ids = 2**60 + np.arange(3)
        target = self.write(centres("site", [19.0, -77.0, 116.0], [69.7, -12.0, -32.0]),
                            site=var("site", np.array(NAMES, object), cf_role="timeseries_id"),
                            code=var("site length", codes), wigos_id=var("site", ids),
                            count=var("site", [4, 5, 6]))
        source = self.write(axes(LON, LAT), f=var("lat lon", LAT[:, None] + 0 * LON),
                            code=var("length", [1, 2]))
        for ranks in None, 2:
            out = self.regrid(source, target, "--method", "bilinear", ranks=ranks)
            self.assertEqual(list(out.file["site"][:]), NAMES)
            self.assertEqual(out.file["site"].cf_role, "timeseries_id")
            self.assertEqual(out.file["code_"][:].tobytes(), codes.tobytes())
            self.assertEqual(list(out.file["wigos_id"][:]), list(ids))
            self.assertEqual(out.file["f"].coordinates, "lon lat site code_ wigos_id")
            self.assertNotIn("count", out)
            self.assert_close(out["f"], [69.7, -12, -32], 0.1)

        again = self.regrid(source, out.path, "--method", "bilinear")
        self.assertEqual(list(again.file["site"][:]), NAMES)


if __name__ == "__main__":
    unittest.main()
