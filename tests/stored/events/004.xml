<?xml version="1.0" encoding="UTF-8"?>
<event xmlns="http://www.cognitiveweb.org/xml/REST_WFC.dtd" type="NamedInternalEvent" name="pack">
  <param name="check.step">start</param>
  <param name="check.time">0</param>
  <param name="check.variable.units">20</param>
</event>
