<?xml version="1.0" encoding="utf-8"?>
<counters supports-multiple-ebs="yes">
  <counter name="Sightline_instructions_4" />
  <cluster id="0" name="Other" />
  <cpu id="0" cluster="0" />
  <cpu id="1" cluster="0" />
</counters>
