/* Continents from rough outlines, and temperatures from latitude, season and a few currents. */
#include "ocean.h"

#include <math.h>
#include <stddef.h>

enum {
    MOST_CORNERS = 64
};

static const double RADIANS = 3.14159265358979323846 / 180;
static const double FREEZING = -1.8;

struct place {
    double lon;
    double lat;
};

/* Each outline ends before its first corner at (0, 0). The grid's northern poles are on land. */
/* clang-format off */
static const struct place OUTLINES[][MOST_CORNERS] = {
    /* The Americas */
    {{-166, 68}, {-156, 71}, {-128, 70}, {-110, 68}, {-92, 72}, {-82, 68}, {-94, 60}, {-81, 52},
     {-77, 62}, {-66, 60}, {-56, 52}, {-70, 43}, {-76, 35}, {-81, 31}, {-80, 25}, {-85, 30},
     {-97, 28}, {-96, 19}, {-87, 21}, {-88, 16}, {-83, 15}, {-80, 9}, {-72, 12}, {-61, 10},
     {-51, 4}, {-48, -1}, {-35, -6}, {-40, -21}, {-48, -26}, {-58, -38}, {-65, -42}, {-67, -55},
     {-75, -51}, {-71, -19}, {-81, -5}, {-78, 6}, {-85, 9}, {-92, 14}, {-105, 19}, {-117, 32},
     {-124, 40}, {-124, 49}, {-140, 60}, {-162, 56}},
    /* Eurasia */
    {{-9, 37}, {-9, 43}, {-1, 44}, {-4, 48}, {8, 54}, {20, 55}, {22, 64}, {14, 57}, {5, 60},
     {16, 69}, {28, 71}, {42, 67}, {68, 70}, {102, 77}, {130, 71}, {145, 72}, {179, 69},
     {179, 63}, {164, 60}, {157, 51}, {155, 60}, {137, 55}, {140, 48}, {128, 39}, {128, 35},
     {119, 39}, {122, 29}, {116, 23}, {106, 20}, {109, 12}, {101, 12}, {104, 1}, {98, 9},
     {92, 22}, {81, 15}, {78, 8}, {72, 21}, {66, 25}, {56, 26}, {59, 21}, {44, 13}, {33, 30},
     {36, 36}, {23, 37}, {14, 45}, {16, 39}, {9, 44}, {2, 42}, {-2, 37}},
    /* Africa */
    {{-6, 35}, {10, 37}, {11, 33}, {19, 30}, {22, 33}, {34, 31}, {36, 21}, {43, 11}, {51, 12},
     {47, 3}, {39, -5}, {41, -15}, {35, -22}, {28, -33}, {19, -35}, {12, -18}, {13, -9}, {9, 4},
     {-8, 4}, {-17, 13}, {-16, 23}},
    /* Australia, Greenland and Baffin Island */
    {{114, -22}, {122, -18}, {131, -12}, {140, -17}, {142, -11}, {153, -26}, {150, -37},
     {141, -38}, {131, -32}, {116, -35}},
    {{-72, 78}, {-58, 82}, {-22, 82}, {-22, 70}, {-39, 65}, {-44, 60}, {-52, 65}, {-57, 75}},
    {{-120, 73}, {-95, 81}, {-78, 81}, {-80, 75}, {-62, 67}, {-67, 63}, {-78, 70}},
    /* Britain, Madagascar, Sumatra, Borneo, New Guinea, Japan and New Zealand */
    {{-6, 50}, {1, 51}, {-3, 59}, {-7, 57}},
    {{44, -25}, {47, -25}, {50, -13}, {44, -17}},
    {{95, 5}, {106, -3}, {105, -7}, {100, -2}},
    {{109, 1}, {117, 7}, {118, 1}, {116, -4}, {110, -3}},
    {{131, -1}, {143, -3}, {150, -10}, {138, -8}},
    {{130, 32}, {141, 35}, {145, 44}, {141, 45}, {138, 38}},
    {{166, -46}, {171, -46}, {178, -38}, {174, -36}},
};
/* clang-format on */

/* Patches of warm or cold water: currents along coasts, upwelling and the warm pool. */
static const struct {
    struct place centre;
    struct place size;
    double warmth;
} PATCHES[] = {{{-66, 37}, {16, 6}, 4},    {{-12, 60}, {32, 14}, 7},  {{146, 33}, {20, 6}, 3},
               {{-56, 52}, {12, 8}, -5},   {{152, 48}, {20, 8}, -5},  {{-105, -1}, {38, 4}, -4},
               {{-80, -17}, {14, 15}, -5}, {{8, -22}, {11, 12}, -5},  {{-124, 31}, {13, 11}, -4},
               {{-20, 23}, {11, 11}, -3},  {{145, 0}, {50, 16}, 1.8}, {{32, -35}, {14, 6}, 3}};

static double wrapped(double lon)
{
    return lon - 360 * floor((lon + 180) / 360);
}

/* An irregular pattern of about -1 to 1, which closes round the globe for a whole `fineness`. */
static double ripple(double lon, double lat, double fineness)
{
    const double x = fineness * lon * RADIANS;
    const double y = fineness * lat * RADIANS;
    return 0.6 * sin(3 * x + 2 * sin(4 * y)) * cos(5 * y + sin(2 * x)) +
           0.4 * sin(7 * x - 6 * y + 1.5 * cos(5 * x + 3 * y));
}

static bool is_corner(struct place place)
{
    return place.lon != 0 || place.lat != 0;
}

static bool is_inside(const struct place *outline, double lon, double lat)
{
    bool inside = false;
    for (int k = 0; is_corner(outline[k]); k++) {
        const struct place a = outline[k];
        const struct place b = outline[is_corner(outline[k + 1]) ? k + 1 : 0];
        if ((a.lat > lat) != (b.lat > lat) &&
            lon < a.lon + (lat - a.lat) / (b.lat - a.lat) * (b.lon - a.lon)) {
            inside = !inside;
        }
    }
    return inside;
}

bool ocean_is_land(double lon, double lat)
{
    const double x = wrapped(lon + 0.8 * ripple(lon, lat, 6));
    const double y = lat + 0.7 * ripple(lon + 40, lat + 25, 5);
    const double peninsula = 10 * exp(-pow((x + 63) / 7, 2));
    bool is_land = y < -70.5 + 4 * sin((x - 5) * RADIANS) + ripple(x, 0, 1) + peninsula;
    for (size_t i = 0; i < sizeof OUTLINES / sizeof *OUTLINES; i++) {
        is_land |= is_inside(OUTLINES[i], x, y);
    }
    return is_land;
}

double ocean_temperature(double lon, double lat, double season)
{
    /* The warmest water follows the sun, two months late. Fronts meander, most in mid-latitudes. */
    const double summer = -cos(360 * RADIANS * (season - 0.13));
    const double unrest = 0.3 + exp(-pow((fabs(lat) - 43) / 14, 2));
    const double shifted = lat - 4 * summer + 1.8 * unrest * ripple(lon + 20 * season, lat, 2);

    double temperature = -3 + 31 * exp(-pow(fabs(shifted) / 48, 2.8));
    for (size_t i = 0; i < sizeof PATCHES / sizeof *PATCHES; i++) {
        const double x = wrapped(lon - PATCHES[i].centre.lon) / PATCHES[i].size.lon;
        const double y = (lat - PATCHES[i].centre.lat) / PATCHES[i].size.lat;
        temperature += PATCHES[i].warmth * exp(-x * x - y * y);
    }
    return fmax(temperature, FREEZING);
}
