<simulation>
  <context id="fine">
    <calendar type="NoLeap" timestep="1h"/>
    <domain_definition><domain id="cells"/></domain_definition>
    <field_definition><field id="flux" domain_ref="cells"/></field_definition>
  </context>
  <context id="coarse">
    <calendar type="NoLeap" timestep="1h"/>
    <domain_definition><domain id="cells"/></domain_definition>
    <field_definition><field id="flux" domain_ref="cells"/></field_definition>
  </context>
  <coupling_definition>
    <coupling from="fine:flux" to="coarse:flux" period="1h" method="conservative"/>
  </coupling_definition>
</simulation>
