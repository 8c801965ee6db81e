"""ekman check on a model's XML."""
from support import Case

CALENDAR = '<calendar type="NoLeap" start_date="2000-03-01" timestep="30mi"/>'
XML = """<simulation>
  <context id="xios"><variable_definition><variable id="info_level">1</variable>
  </variable_definition></context>
  <context id="ocean">{calendar}
    <domain_definition><domain id="grid_T"/>{domains}</domain_definition>
    <field_definition src="fields.xml"/>
    <file_definition>
      <file id="daily" output_freq="1d" split_freq="1mo">
        <field field_ref="sst"/>
        <field field_ref="sst" name="sst_max" operation="maximum" freq_op="3h"/>{more}
      </file>
      <file id="mesh" output_freq="1y"><field field_ref="area" operation="once"/></file>
      <file id="unused" output_freq="1d" enabled="false"><field field_ref="nothing"/></file>
    </file_definition>
  </context>
</simulation>"""
FIELDS = """<field_definition domain_ref="grid_T" operation="average">
  <field id="sst"/> <field id="area"/>
  <field id="idle" indexed_output="true">undefined + 1</field>
</field_definition>"""
GROUP = '<field_group vector="sst,area" from_directions="along_grid">{}</field_group>'
REGULAR = '<domain id="r" grid="r36x18"><interpolate_domain {}/></domain>'


class ConfigCheck(Case):
    def set_up(self, calendar=CALENDAR, more="", domains="", encoding="utf-8"):
        (self.folder / "fields.xml").write_text(FIELDS)
        path = self.folder / "iodef.xml"
        path.write_text(XML.format(calendar=calendar, more=more, domains=domains),
                        encoding=encoding)
        return path

    def report(self, **changes):
        done = self.launch("check", self.set_up(**changes).name)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def test_files_variables_and_frequencies_are_listed(self):
        self.assertEqual(self.report().splitlines(), [
            "context ocean: steps of 30mi from 2000-03-01 00:00:00, NoLeap calendar",
            "  writes daily_200003-200003.nc, every 1d, and a new file every 1mo",
            "    sst      average, on domain 'grid_T'",
            "    sst_max  maximum, sampled every 3h, on domain 'grid_T'",
            "  writes mesh.nc, once",
            "    area  once, on domain 'grid_T'",
            "  note: iodef.xml:5: the model must give domain 'grid_T' a grid, or its type, "
            "ni_glo and nj_glo",
            "no fault found"])

    def test_what_is_read_is_listed(self):
        report = self.report(more="""</file>
            <file name="era5_%start_date%.nc4" mode="read" split_freq="1y">
              <field_group vector="u,v" domain_ref="grid_T" method="bilinear">
                <field id="u" name="u10" time_interpolation="linear"/><field id="v" name="v10"/>
              </field_group></file>
            <file name="runoff" mode="read" output_freq="1mo" record_offset="2" cyclic="true">
              <field id="rivers" domain_ref="grid_T" fill="nearest"/>""")
        self.assertIn("""
  reads era5_2000.nc4, and a new file every 1y
    u10  as field 'u', by the file's dates, a vector with v10, interpolated in time, remapped by \
bilinear, on domain 'grid_T'
    v10  as field 'v', by the file's dates, a vector with u10, remapped by bilinear, on domain \
'grid_T'
  reads runoff.nc
    rivers  as field 'rivers', every 1mo from record 2, in a cycle, gaps filled, on domain 'grid_T'
""", report)

    def test_it_is_the_same_in_other_encodings(self):
        for encoding in ("utf-8-sig", "utf-16"):
            self.assertEqual(self.report(encoding=encoding), self.report())

    def test_what_a_model_can_supply_is_a_note(self):
        report = self.report(calendar="", more='<field field_ref="ssst"/>')
        self.assertIn("note: the model must give the calendar its type and timestep", report)
        self.assertIn("note: iodef.xml:10: there is no field with the id 'ssst' "
                      "(did you mean 'sst'?)", report)
        self.assertIn("daily_<dates>.nc", report)

    def test_faults_are_named_with_their_line(self):
        for more, message in [
                ('<field field_ref="sst" opration="instant"/>', "iodef.xml:10: .*'operation'"),
                ('<field field_ref="area" freq_op="2d"/>', "iodef.xml:10: .*without a value"),
                ('<field field_ref="area" freq_op="1s"/>', "iodef.xml:10: .*shorter than"),
                ('<field field_ref="area" prec="3"/>', "iodef.xml:10: prec cannot be 3"),
                ('<field field_ref="area" name="a/b"/>', "iodef.xml:10: NetCDF does not allow"),
                ('<field field_ref="idle"/>', "fields.xml:3: .*indexed_output")]:
            with self.subTest(more):
                self.assert_fails(("check", self.set_up(more=more)), message)

    def test_vectors_fills_and_saved_weights_are_known(self):
        report = self.report(domains=REGULAR.format('fill="nearest"'), more="""
            <field field_ref="sst" name="east" domain_ref="r" vector="sst,area"/>
            <field field_ref="sst" name="later" grid_ref="of_the_model" vector="sst,area"/></file>
            <file name="era5" mode="read">
              <field id="t" domain_ref="grid_T" mode="read" weight_filename="w.nc"/>""")
        self.assertIn("east     average, on domain 'r'", report)
        self.assertIn("by the file's dates, with weights in w.nc, on domain 'grid_T'", report)

    def test_a_scalar_may_be_in_a_group_of_vectors(self):
        scalar = '<field field_ref="sst" name="speed" domain_ref="r" vector="_reset_"/>'
        self.assertIn("speed", self.report(domains=REGULAR.format(""), more=GROUP.format(scalar)))

    def test_components_may_describe_their_vector_without_a_remapping(self):
        self.assertIn("no fault found", self.report(more="".join(
            f'<field id="{name}" domain_ref="grid_T" operation="average" vector="u,v" '
            'from_directions="along_grid"/>' for name in "uv")))

    def test_their_misuse_is_named_with_its_line(self):
        read = '</file><file name="in" mode="read"><field id="t" domain_ref="grid_T" {}/>'
        written = '<field field_ref="sst" name="east" {}/>'
        for attributes, more, message in [
                ("", read.format('weight_filename="w.nc"'), "would not be used"),
                ("", read.format('method="copy" mode="read"'), "another method than copy"),
                ("", written.format('write_weight="true"'), "is not read from a file"),
                ("", written.format('vector="sst,area"'), "nor remapped as a vector"),
                ("", GROUP.format(written.format("")), "would be written unrotated"),
                ("", written.format('domain_ref="r" vector="sst"'), "must name two fields"),
                ('method="dominant"', written.format('domain_ref="r" vector="sst,area"'),
                 "classes"),
                ('quantity="true" fill="nearest"', written.format('domain_ref="r"'), "a fill")]:
            with self.subTest(message):
                path = self.set_up(more=more, domains=REGULAR.format(attributes))
                self.assert_fails(("check", path), f"iodef.xml:(5|10): .*{message}")

    def test_other_files_are_rejected(self):
        path = self.folder / "other.xml"
        self.assert_fails(("check", path), "other.xml")
        path.write_text("<simulation/>")
        self.assert_fails(("check", path), "no context")
