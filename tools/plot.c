/* ekman plot */
#include "command.h"

const struct command PLOT_COMMAND = {
    .name = "plot",
    .purpose = "draw a map of one field, on any grid",
    .operands = {"input", "variable"},
    .help = "usage: ekman plot FILE.nc VAR -o MAP.png [options]\n"
            "\n"
            "Draws one slice of VAR as a map. Each pixel has the colour of the nearest cell;\n"
            "missing cells, and places outside the grid, are grey.\n"
            "\n"
            "  -o, --output FILE   written as PNG; it appears only when complete\n"
            "  --at DIM=INDEX      the slice along a dimension, from 0 (default); -1 is the last.\n"
            "                      Give it once for each dimension\n"
            "  --range LOW,HIGH    the ends of the colour bar (default: those of the slice)\n"
            "  --width PIXELS      of the picture, from 320 to 8192 (default: 1000)\n"
            "  --from GRID         the grid, if FILE.nc has none or a wrong one\n" HELP_ON_CRS
                HELP_ON_RUNNING "\n" HELP_ON_GRIDS "\n"
            "Example: ekman plot thetao_Omon.nc thetao --at time=-1 --at lev=10 -o thetao.png\n",
};
