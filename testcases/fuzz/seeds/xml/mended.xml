
<?xml version="1.0"?>
<!-- a -- b --><simulation><context id="m"><field_definition>
<field id="a" long_name="x < y & z &amp; &#65;"><![CDATA[b<1]]></field>
</field_definition></context></simulation>