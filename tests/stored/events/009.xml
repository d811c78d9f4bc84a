<?xml version="1.0" encoding="UTF-8"?>
<event xmlns="http://www.cognitiveweb.org/xml/REST_WFC.dtd" type="NamedInternalEvent" name="collect">
  <param name="check.step">fire</param>
  <param name="check.time">86400</param>
</event>
