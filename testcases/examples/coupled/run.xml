<!-- Both models read this. A run ends with a restart, from which the next can be continued. -->
<variable_definition>
  <variable id="last_day" type="double">360</variable>
  <variable id="continued" type="bool">false</variable>
</variable_definition>
