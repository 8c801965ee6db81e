/* Areas and moments of lon-lat boxes. Differences of sines are taken as products, for precision. */
#include "sphere/lonlat_box.h"

#include "sphere/trig.h"

double lonlat_box_band_area(double south, double north)
{
    return 2 * trig_sincos((north + south) / 2).cos * trig_sincos((north - south) / 2).sin *
           TRIG_RADIANS;
}

vector lonlat_box_moment(double west, double east, double south, double north)
{
    const struct sincos middle = trig_sincos((west + east) / 2);
    const struct sincos sum = trig_sincos(north + south);
    const double height = trig_sincos(north - south).sin;

    /* The integrals of cos^2 and of sin cos over the latitudes. */
    const double outward = ((north - south) * TRIG_RADIANS + sum.cos * height) / 2;
    const double upward = sum.sin * height / 2;

    const double chord = 2 * trig_sincos((east - west) / 2).sin;
    return (vector){outward * chord * middle.cos, outward * chord * middle.sin,
                    upward * (east - west) * TRIG_RADIANS};
}
