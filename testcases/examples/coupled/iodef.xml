<!-- The coupled run: each model's context, and what passes between them. -->
<simulation>
  <context id="ocean" src="ocean.xml"/>
  <context id="atmosphere" src="atmosphere.xml"/>

  <!-- Each model works with the other's means of the day before, so the two run side by side. -->
  <coupling_definition period="1d" operation="average" lag="1d">
    <coupling from="ocean:sst" to="atmosphere:sst" method="bilinear" fill="nearest"/>
    <coupling from="ocean:ice_fraction" to="atmosphere:ice_fraction" method="conservative"
              fill="nearest"/>
    <coupling from="atmosphere:heat_flux" to="ocean:heat_flux" method="conservative"
              coverage="atmosphere:sea_fraction"/>
  </coupling_definition>
</simulation>
