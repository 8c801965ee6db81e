<context>
  <calendar type="D360" start_date="2001-01-01" time_origin="2001-01-01" timestep="2h"/>
  <variable_definition src="run.xml">
    <variable id="side" type="int">24</variable>
  </variable_definition>

  <domain_definition>
    <domain id="cube"/>
    <domain id="lonlat" grid="r180x90"><interpolate_domain method="bilinear"/></domain>
  </domain_definition>

  <field_definition domain_ref="cube" operation="average">
    <field id="temperature" standard_name="air_temperature" unit="degC"/>
    <field id="heat_flux" unit="W m-2"/>
    <field id="sst" unit="degC"/>
    <field id="ice_fraction" unit="1"/>
    <field id="sea_fraction" unit="1"/>
  </field_definition>

  <file_definition>
    <file id="atmosphere_monthly" output_freq="1mo" time_counter="exclusive" time_counter_name="time">
      <field_group domain_ref="lonlat">
        <field field_ref="temperature" name="temperature"/>
        <field name="land_fraction" standard_name="land_area_fraction" unit="1"
               operation="once">1 - sea_fraction</field>
      </field_group>
    </file>
  </file_definition>
</context>
