<!-- Copy this to iodef.xml to run the ocean alone, with the flux that a coupled run kept. -->
<simulation>
  <context id="ocean" src="ocean.xml">
    <file_definition>
      <file id="forcing" mode="read" enabled="true"/>
    </file_definition>
  </context>
</simulation>
