"""Runs the guides' fragments of code and XML, each in the least model that can hold it."""
import re
import unittest
from xml.etree import ElementTree

import netCDF4
import numpy as np

from launcher import MPIEXEC
from prefix import LANGUAGES, Installed, block

CALENDAR = '<calendar type="NoLeap" start_date="2000-01-01" timestep="1h"/>'
GRIDS = """<domain id="grid_T" grid="r12x6"/>
           <axis id="depth" n_glo="3" value="[10 20 30]"/>
           <grid id="grid_T_3D"><domain domain_ref="grid_T"/><axis axis_ref="depth"/></grid>"""

PROGRAM = """
#include <stdio.h>
#include <ekman/ekman.h>

enum { ni = 12, nj = 6, levels = 3 };
static const int64_t shape[] = {ni, nj, levels};
static ekman_world *world;
static ekman_context *ocean;
static MPI_Comm comm;

static void join(const char *name)
{
    ekman_world_create(MPI_COMM_WORLD, name, "iodef.xml", &world, &comm);
    ekman_context_create(world, name, comm, &ocean);
}

/* Sends a field that is `value` at its first level, and `change` more at each further one. */
static void send(const char *field, int rank, double value, double change)
{
    double values[levels * nj * ni];
    for (int i = 0; i < levels * nj * ni; i++) {
        values[i] = value + change * (i / (nj * ni));
    }
    ekman_send(ocean, field, EKMAN_DOUBLE, rank, shape, values);
}

static void advance(double *sst, const double *heat_flux)
{
    for (int i = 0; i < nj * ni; i++) {
        sst[i] += heat_flux[i];
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    BODY
    ekman_world_destroy(&world);
    MPI_Finalize();
}
"""
FINISH = """
    if (ekman_context_finish(ocean) != EKMAN_OK) {
        fputs(ekman_context_message(ocean), stderr);
        ekman_abort(world, 1);
    }
    ekman_world_finish(world);"""


def steps(count, sends):
    return f"""ekman_context_start(ocean);
               for (int step = 1; step <= {count}; step++) {{
                   ekman_context_step(ocean, step);
                   {sends}
               }}"""


def definitions(*fragments):
    """Puts each element in the definition of its kind."""
    elements = ElementTree.fromstring(f"<all>{''.join(fragments)}</all>")
    return "".join(f"<{one.tag}_definition>{ElementTree.tostring(one, encoding='unicode')}"
                   f"</{one.tag}_definition>" for one in elements)


def simulation(*fragments):
    return (f'<simulation><context id="ocean">{CALENDAR}{definitions(GRIDS, *fragments)}'
            "</context></simulation>")


class Guides(Installed):
    def run_model(self, xml, body, launch="-n 1 ./model"):
        """Returns the numbers that it prints."""
        (self.folder / "iodef.xml").write_text(xml)
        self.compile(PROGRAM.replace("BODY", body), "c")
        return [float(word) for word in self.shell(f"{MPIEXEC} {launch}").split()]

    def assert_holds(self, path, name, expected):
        with netCDF4.Dataset(self.folder / path) as file:
            means = file[name][...].filled(np.nan).mean(axis=(-2, -1), dtype=float)
        np.testing.assert_allclose(means, expected, rtol=1e-6)

    def write_input(self, path, name, axis, points, values, **attributes):
        self.shell(f"ekman grid r24x12 -o {path}")
        with netCDF4.Dataset(self.folder / path, "a") as file:
            file.createDimension(axis, len(points))
            file.createVariable(axis, "f8", axis)[...] = points
            file[axis].setncatts(attributes)
            file.createVariable(name, "f8", (axis, "lat", "lon"))[...] = np.reshape(values,
                                                                                    (-1, 1, 1))

    def test_the_set_up_of_the_xml_reference(self):
        body = f"""join("ocean");
                   ekman_context_set_attribute(ocean, "domain", "grid_T", "grid", "r12x6");
                   {steps(48, 'send("sst", 2, step, 0);')} {FINISH}"""
        self.run_model(block("xml.md", "xml"), body)
        self.assert_holds("daily_2000-2000.nc", "sst", [24.5])
        self.assert_holds("daily_2000-2000.nc", "sst_max", [48 + 273.15])

    def test_a_mean_weighted_by_thickness(self):
        definition, output = block("xml.md", "xml", 1).split("...")
        fields = [f'<field id="{name}" domain_ref="grid_T" operation="average"/>'
                  for name in ("temperature", "thickness", "heat")]
        xml = simulation(*fields, definition, f'<file id="out" output_freq="1mo">{output}</file>')
        sends = 'send("temperature", 2, step % 2 * 8, 0); send("thickness", 2, step % 2 + 1, 0);'
        self.run_model(xml, f'join("ocean"); {steps(31 * 24, sends)} {FINISH}')
        self.assert_holds("out.nc", "temperature", [16 / 3])

    def test_a_field_on_isobars_and_a_regular_grid(self):
        elements, output = block("transformations.md", "xml").split("...")
        fields = [f'<field id="{name}" domain_ref="grid_T" axis_ref="depth" operation="instant"/>'
                  for name in ("temperature", "pressure")]
        xml = simulation(*fields, elements, f'<file id="out" output_freq="1h">{output}</file>')
        sends = 'send("temperature", 3, 300, -30); send("pressure", 3, 100000, -30000);'
        self.run_model(xml, f'join("ocean"); {steps(1, sends)} {FINISH}')
        self.assert_holds("out.nc", "temperature", [[285, 250]])

    def test_reading_forcing_and_initial_data(self):
        self.write_input("era5_2000.nc", "t2m", "time", [0, 6], [280, 292],
                         units="hours since 2000-01-01", calendar="noleap")
        body = f"""const int64_t last = 4;
                   double air[nj * ni], salt[levels * nj * ni];
                   join("ocean"); {block("reading.md", "c")} {FINISH}
                   printf("%.9g %.9g", air[0], salt[nj * ni]);"""
        first, second = (block("reading.md", "xml", number) for number in (0, 1))

        self.write_input("woa.nc", "s_an", "depth", [10, 20, 30], [34, 35, 36])
        np.testing.assert_allclose(self.run_model(simulation(first), body), [288, 35])

        self.write_input("woa.nc", "s_an", "depth", [0, 40], [34, 35])
        forcing = re.match(".*?</file>", first, re.DOTALL)[0]
        np.testing.assert_allclose(self.run_model(simulation(forcing, second), body), [288, 34.5])

    def test_a_coupled_ocean(self):
        fields = [f'<field id="{name}" domain_ref="grid_T"/>'
                  for name in ("sst", "heat_flux", "sea_fraction")]
        xml = block("coupling.md", "xml").replace("...", CALENDAR + definitions(GRIDS, *fields))
        body = f"""const int64_t last = 4;
                   double sst[nj * ni] = {{0}}, heat_flux[nj * ni];
                   if (argc == 1) {{
                       join("ocean"); {block("coupling.md", "c")}
                       printf("%.9g", sst[0]);
                   }} else {{
                       join("atmosphere");
                       ekman_context_start(ocean);
                       ekman_world_connect(world);
                       send("heat_flux", 2, 100, 0);
                       for (int step = 1; step <= last; step++) {{
                           ekman_context_step(ocean, step);
                           send("heat_flux", 2, step, 0);
                       }}
                       {FINISH}
                   }}"""
        printed = self.run_model(xml, body, "-n 1 ./model : -n 1 ./model atmosphere")
        np.testing.assert_allclose(printed, [100 + 1 + 2 + 3])

    def test_a_model_that_gives_up_a_rank(self):
        xml = simulation('<file id="out" output_freq="2h">'
                         '<field id="sst" domain_ref="grid_T" operation="average"/></file>')
        body = f"""const bool serves = argc > 1;
                   ekman_status status = EKMAN_OK;
                   {block("servers.md", "c")}
                   if (serves) {{
                       printf("%d", status);
                   }} else {{
                       ekman_context_create(world, "ocean", comm, &ocean);
                       {steps(2, 'send("sst", 2, step, 0);')} {FINISH}
                   }}"""
        self.assertEqual(self.run_model(xml, body, "-n 1 ./model : -n 1 ./model serve"), [0])
        self.assert_holds("out.nc", "sst", [1.5])

    @unittest.skipIf("f90" not in LANGUAGES, "built without Fortran")
    def test_a_run_that_is_continued_within_a_day(self):
        model = re.sub(r"call ekman_context_start.*end do", lambda _: f"""
                       continuing = command_argument_count() > 0
                       last = merge(48, 30, continuing)
                       allocate (sst(36, rows))
                       {block("restarts.md", "fortran")}""",
                       block("model.md", "fortran"), flags=re.DOTALL)
        model = model.replace("i, step", "i, step, last\nlogical :: continuing")
        self.compile(model.replace("end program", """contains
                                   subroutine advance(values)
                                       real(real64), intent(out) :: values(:, :)
                                       values = step
                                   end subroutine
                                   end program"""), "f90")
        (self.folder / "iodef.xml").write_text(block("model.md", "xml"))
        self.shell(f"{MPIEXEC} -n 2 ./model && {MPIEXEC} -n 3 ./model again")
        self.assert_holds("daily.nc", "sst", [12.5, 36.5])
