/* A subcommand: its help, and how its words become the options of a job. */
#ifndef TOOLS_COMMAND_H
#define TOOLS_COMMAND_H

#include <stdbool.h>

struct command {
    const char *name;
    const char *purpose;
    const char *help;
    const char *operands[3]; /* the options that the words without a flag set; then null */
    bool reports;            /* its summary is its result, and goes to standard output */
};

extern const struct command REGRID_COMMAND;
extern const struct command WEIGHTS_COMMAND;
extern const struct command GRID_COMMAND;
extern const struct command CHECK_COMMAND;
extern const struct command PLOT_COMMAND;
extern const struct command SERVER_COMMAND;

enum {
    EXIT_USAGE = 2
};

/* The server is no job: it joins the world of the models that it was `launched` with. `argument` is
 * the first that it was given, or null. Returns the exit status. */
int server_run(bool launched, const char *argument);

/* These parts of the help are common to several commands. */
#define HELP_ON_GRIDS                                                                              \
    "A GRID is a NetCDF file (FILE:NAME picks one of several grids in it), a description\n"        \
    "file as `cdo griddes` prints, or a name:\n"                                                   \
    "  r360x180, global_0.25     lon-lat, from longitude 0 or from -180\n"                         \
    "  n80, F80, t63grid, O96    Gaussian; O is reduced octahedral\n"                              \
    "  hpz6, hp64, hp64_ring     HEALPix\n"                                                        \
    "  c48, ico5, tripolar360x200, lon=10_lat=50\n"                                                \
    "  cmip-1deg, era5, eur-11, nsidc-north-25km and the other installed descriptions\n"

#define HELP_ON_METHODS                                                                            \
    "  --method M          conservative (default), conservative2, bilinear, bicubic,\n"            \
    "                      nearest, idw or dominant; points default to bilinear\n"

#define HELP_ON_CRS "  --crs CRS           the projection of a source on a map, as EPSG:3413\n"

#define HELP_ON_RUNNING                                                                            \
    "  --threads N         threads on each rank (default: its share of the cores)\n"               \
    "  -q, --quiet         print only warnings and errors\n"

#endif
