/* ekman check */
#include "command.h"

const struct command CHECK_COMMAND = {
    .name = "check",
    .purpose = "check a weight file or a configuration",
    .help = "usage: ekman check MAP.nc [options]\n"
            "       ekman check iodef.xml [options]\n"
            "\n"
            "Reports on weights in the ESMF, SCRIP or XIOS layout: row sums, conservation,\n"
            "unmapped cells, negative weights, and the errors on analytic fields.\n"
            "\n"
            "For a model's XML, it lists the files, variables and frequencies that will be\n"
            "written, and notes what only the model can supply.\n"
            "\n"
            "The exit status is 1 if the map or the configuration is broken.\n"
            "\n" HELP_ON_RUNNING "\n"
            "Example: ekman check map.nc\n",
    .operands = {"input"},
    .reports = true,
};
