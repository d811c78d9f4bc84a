<?xml version="1.0" encoding="UTF-8"?>
<event xmlns="http://www.cognitiveweb.org/xml/REST_WFC.dtd" type="NamedInternalEvent" name="receive_payment">
  <param name="check.step">fire</param>
  <param name="check.time">0</param>
</event>
