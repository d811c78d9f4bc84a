<?xml version="1.0" encoding="UTF-8"?>
<event xmlns="http://www.cognitiveweb.org/xml/REST_WFC.dtd" type="TerminateEvent" name="pack">
  <param name="check.step">end</param>
  <param name="check.time">1800</param>
  <param name="check.variable.units">20</param>
</event>
