<context>
  <calendar type="D360" start_date="2001-01-01" time_origin="2001-01-01" timestep="6h"/>
  <variable_definition src="run.xml">
    <variable id="columns" type="int">180</variable>
    <variable id="rows" type="int">100</variable>
  </variable_definition>

  <domain_definition>
    <domain id="tripolar"/>
    <domain id="lonlat" grid="r180x90"><interpolate_domain method="conservative"/></domain>
  </domain_definition>

  <field_definition domain_ref="tripolar" operation="average" default_value="1e20">
    <field id="sst" standard_name="sea_surface_temperature" unit="degC"/>
    <field id="ice_fraction" standard_name="sea_ice_area_fraction" unit="1"/>
    <field id="heat_flux" standard_name="surface_downward_heat_flux_in_sea_water" unit="W m-2"/>
  </field_definition>

  <file_definition>
    <file id="ocean_monthly" output_freq="1mo" time_counter="exclusive" time_counter_name="time">
      <field_group domain_ref="lonlat">
        <field field_ref="sst" name="sst"/>
        <field field_ref="ice_fraction" name="ice_fraction"/>
        <field field_ref="heat_flux" name="heat_flux"/>
      </field_group>
    </file>

    <!-- Enable this to keep the flux of each day, with which forced.xml runs the ocean alone. -->
    <file id="forcing" output_freq="1d" enabled="false">
      <field field_ref="heat_flux" prec="8"/>
    </file>
  </file_definition>
</context>
