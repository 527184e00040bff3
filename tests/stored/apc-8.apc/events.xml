<?xml version="1.0" encoding="utf-8"?>
<events>
  <category name="Sightline" per_cpu="yes" supports_event_based_sampling="yes">
    <event counter="Sightline_instructions_4" title="Sightline" name="instructions" description="From a virtual board: cycles, time and cache events are modelled" />
  </category>
</events>
