<simulation>
  <context id="river">
    <calendar type="NoLeap" timestep="1h"/>
    <domain_definition><domain id="cells"/></domain_definition>
    <field_definition><field id="runoff" domain_ref="cells"/></field_definition>
  </context>
  <context id="sea">
    <calendar type="NoLeap" timestep="1h"/>
    <domain_definition><domain id="cells"/></domain_definition>
    <field_definition><field id="runoff" domain_ref="cells"/></field_definition>
  </context>
  <coupling_definition>
    <coupling from="river:runoff" to="sea:runoff" period="1h" budget="correct"/>
  </coupling_definition>
</simulation>
