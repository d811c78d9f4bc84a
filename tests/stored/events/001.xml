<?xml version="1.0" encoding="UTF-8"?>
<event xmlns="http://www.cognitiveweb.org/xml/REST_WFC.dtd" type="ConditionChangeEvent" name="stock">
  <param name="stock">20</param>
  <param name="check.step">event</param>
  <param name="check.time">0</param>
</event>
