<?xml version="1.0"?>
<simulation><context id="m">
<calendar type="NoLeap" start_date="2000-01-01" timestep="1h"/>
<axis_definition><axis id="z" n_glo="2" value="(0,1)[5 15]"/></axis_definition>
<domain_definition><domain id="d"/>
<domain id="part" domain_ref="d"><zoom_domain ibegin="0" ni="1" jbegin="0" nj="1"/></domain>
</domain_definition>
<grid_definition><grid id="g"><domain domain_ref="d"/><axis axis_ref="z"/></grid>
<grid id="h"><domain domain_ref="part"/><axis axis_ref="z"/></grid></grid_definition>
<field_definition operation="average"><field_group id="all" grid_ref="g">
<field id="a" unit="K"/><field id="b" freq_op="2ts">a * 2</field></field_group></field_definition>
<file_definition><file id="f" output_freq="1d" split_freq="1mo">
<field_group group_ref="all"/><field field_ref="a" name="c" grid_ref="h"/>
<variable name="v" type="int">3</variable></file></file_definition>
</context></simulation>
