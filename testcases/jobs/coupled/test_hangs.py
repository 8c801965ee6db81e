"""A coupled job that would hang fails with a message instead."""
import unittest

from runs import Run, in_turns, separate, servers


class Hangs(unittest.TestCase):
    def expect_report(self, run, layout, cause, field=r"\w+"):
        """The job fails with a line that names the field, both models and the cause."""
        result = run.launch(layout)
        self.assertNotEqual(result.returncode, 0)
        names = rf"(?=.*'ocean\b)(?=.*'atmosphere\b)(?=.*:{field}')"
        self.assertRegex(result.stderr, f"{names}.*{cause}")

    def test_a_model_that_was_never_launched(self):
        self.expect_report(Run(self), [(2, "coupled_ocean")] + servers(1), "was its model launched")

    def test_a_field_that_is_never_sent(self):
        run = Run(self)
        run.add("atmosphere.xml", "field_definition", '<field id="rain"/>')
        run.set("iodef.xml", "coupling[@to='ocean:heat_flux']", **{"from": "atmosphere:rain"})
        self.expect_report(run, separate(1, 2), "(did not|must) send", "rain")

    def test_models_that_end_at_different_dates(self):
        for model in "atmosphere", "ocean":
            with self.subTest(first_to_end=model):
                run = Run(self)
                run.add(f"{model}.xml", "variable_definition",
                        '<variable id="last_day">2</variable>')
                self.expect_report(run, separate(2, 1), f"'{model}' ended at 2001-01-03")

    def test_models_that_wait_for_each_other(self):
        for layout, cause in (separate(2, 2), "wait for each other"), (in_turns(2), "yet to send"):
            with self.subTest(layout=layout):
                run = Run(self)
                run.set("iodef.xml", "coupling_definition", lag="6h")
                self.expect_report(run, layout, cause, "heat_flux")
