/* ekman grid */
#include "command.h"

const struct command GRID_COMMAND = {
    .name = "grid",
    .purpose = "describe and check a grid, or write it out",
    .help =
        "usage: ekman grid GRID [-o FILE.nc] [options]\n"
        "\n"
        "Prints a grid's kind, size, extent, resolution, area, and masked and faulty cells.\n"
        "\n"
        "  -o, --output FILE   also write the grid, as repaired\n"
        "  --layout L          cf (default; with cell_area) or scrip\n" HELP_ON_CRS HELP_ON_RUNNING
        "\n" HELP_ON_GRIDS "\n"
        "Example: ekman grid tos_Omon.nc -o ocean.nc --layout scrip\n",
    .operands = {"input"},
    .reports = true,
};
