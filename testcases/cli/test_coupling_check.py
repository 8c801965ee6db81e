"""ekman check on the couplings in a job's XML."""
from support import Case

CONTEXT = """<context id="{id}"><calendar {calendar}/>
  <domain_definition><domain id="cells" grid="r8x4"/></domain_definition>
  <field_definition domain_ref="cells">
    <field id="sst"/> <field id="heat"/> <field id="share"/>
  </field_definition></context>"""
OCEAN = 'type="NoLeap" start_date="2000-03-01" timestep="30mi"'
AIR = 'type="NoLeap" start_date="2000-03-01" timestep="20mi"'
UP = '<coupling from="ocean:sst" to="air:sst" {}/>'
DOWN = '<coupling from="air:heat" to="ocean:heat" {}/>'


class CouplingCheck(Case):
    def set_up(self, couplings, air=AIR):
        contexts = [CONTEXT.format(id=name, calendar=calendar)
                    for name, calendar in [("ocean", OCEAN), ("air", air), ("ice", OCEAN)]]
        path = self.folder / "iodef.xml"
        path.write_text(f'<simulation>{"".join(contexts)}\n<coupling_definition period="1h">'
                        f'{couplings}</coupling_definition></simulation>')
        return path.name

    def check(self, couplings, **changes):
        done = self.launch("check", self.set_up(couplings, **changes))
        self.assertEqual(done.returncode, 0, done.stderr)
        return done

    def test_the_schedule_is_described(self):
        done = self.check(UP.format('method="bilinear" fill="nearest"')
                          + DOWN.format('lag="1h" budget="correct" coverage="air:share"'))
        self.assertEqual(done.stderr, "")
        self.assertEqual(done.stdout[done.stdout.index("coupling "):].splitlines(), [
            "coupling ocean:sst to air:sst",
            "  every 1h, ocean sends the average over that 1h",
            "  air waits for it, and uses it in that same 1h",
            "  the first leaves in step 2 of ocean, and covers "
            "2000-03-01 00:00:00 to 2000-03-01 01:00:00",
            "  the first arrives for steps 1 to 3 of air, from "
            "2000-03-01 00:00:00 to 2000-03-01 01:00:00",
            "  method bilinear, with gaps filled from the nearest value",
            "coupling air:heat to ocean:heat",
            "  every 1h, air sends the average over that 1h",
            "  ocean uses it 1h later, and until then an initial send or a restart's values",
            "  the first leaves in step 3 of air, and covers "
            "2000-03-01 00:00:00 to 2000-03-01 01:00:00",
            "  the first arrives for steps 3 to 4 of ocean, from "
            "2000-03-01 01:00:00 to 2000-03-01 02:00:00",
            "  method conservative, with its budget logged and corrected",
            "  air:share is the fraction of each cell that ocean covers",
            "no fault found"])

    def test_what_only_a_model_can_give_is_left_out(self):
        report = self.check(UP.format("") + '<coupling from="rivers:flow" to="ocean:heat"/>',
                            air='type="NoLeap"').stdout
        self.assertIn("the first leaves in step 2 of ocean", report)
        self.assertNotIn(" of air, from", report)
        self.assertIn("note: context 'rivers' is not in this file", report)

    def test_lags_that_are_too_short_get_a_warning(self):
        by_ice = ('<coupling from="air:heat" to="ice:heat"/>'
                  '<coupling from="ice:heat" to="ocean:heat" {}/>')
        for couplings, waits in [
                (UP.format("") + DOWN.format(""), True),
                (UP.format("") + DOWN.format('lag="30mi"'), True),
                (UP.format('period="1d"') + DOWN.format('lag="1h"'), True),
                (UP.format('period="1d"') + DOWN.format('lag="1d"'), False),
                (UP.format('period="2h"') + DOWN.format('period="3h" lag="3h"'), True),
                (UP.format('period="2h"') + DOWN.format('period="3h" lag="4h"'), False),
                (UP.format('period="1mo"') + DOWN.format('period="1d" lag="30d"'), True),
                (UP.format("") + by_ice.format(""), True),
                (UP.format("") + by_ice.format('lag="1h"'), False)]:
            with self.subTest(couplings):
                warning = self.check(couplings).stderr
                self.assertEqual("wait for each other: air for 'ocean:sst', and" in warning, waits)

    def test_calendars_that_differ_are_rejected(self):
        for air, message in [(AIR.replace("NoLeap", "D360"), "the calendars differ"),
                             ('type="Gregorian"', "the calendars differ"),
                             (AIR.replace("03-01", "03-02"), "the start dates differ")]:
            with self.subTest(air):
                self.assert_fails(("check", self.set_up(UP.format(""), air=air)),
                                  f"iodef.xml:14: .*'ocean:sst' to 'air:sst': {message}")

    def test_faults_are_named_with_their_line(self):
        for coupling, message in [
                (UP.format('period="30mi"'), "period, 30mi, is not a whole number .* 'air'"),
                (UP.format('period="20mi"'), "period, 20mi, is not a whole number .* 'ocean'"),
                (UP.format('lag="30mi"'), "lag, 30mi, is not a whole number .* 'air'"),
                (UP.format('period="2ts"'), "cannot be in ts"),
                (UP.format('period="0h"'), "must be more than 0"),
                (UP.format('lag="5d"'), "limit of 100 periods"),
                (UP.format('method="bilinaer"'), "bilinear"),
                (UP.format('method="copy" fill="nearest"'), "fill needs another method"),
                (UP.format('method="nearest" normalize="cell"'), "needs a conservative method"),
                (UP.format('budget_over="all"'), "but no budget"),
                (UP.format('weight_filename="rmp.nc"'), 'would not be used; add mode="read"'),
                (UP.format('coverage="ice:share"'), "coverage names one field of"),
                (UP.format('fraction="share" operation="maximum"'), "weighs only"),
                (UP.format('to_directions="along_grid"'), "only a vector"),
                ('<coupling from="ocaen:sst" to="air:sst"/>', "did you mean 'ocean'"),
                ('<coupling from="sst" to="air:sst"/>', 'needs from="context:field"'),
                ('<coupling from="ocean:sst,heat" to="air:sst"/>', "one end is a vector")]:
            with self.subTest(coupling):
                self.assert_fails(("check", self.set_up(coupling)), f"iodef.xml:14: .*{message}")
