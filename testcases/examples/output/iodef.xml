<!-- `reference_model 24` in this folder writes out.nc, with a record for every second step. -->
<simulation>
  <context id="model">
    <calendar type="Gregorian" start_date="2000-01-01" timestep="1h"/>
    <domain_definition>
      <domain id="rect"/>
      <domain id="curv"/>
      <domain id="unst"/>
    </domain_definition>
    <field_definition prec="8" operation="instant" default_value="1e20">
      <field id="pr" domain_ref="rect"/>
      <field id="sst" domain_ref="curv"/>
      <field id="wind" domain_ref="unst"/>
    </field_definition>
    <file_definition>
      <file id="out" output_freq="2h">
        <field field_ref="pr"/>
        <field field_ref="sst"/>
        <field field_ref="wind"/>
      </file>
    </file_definition>
  </context>
</simulation>
