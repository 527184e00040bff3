<?xml version="1.0" encoding="utf-8"?>
<captured version="1" protocol="8" product_tag="sightline 0.1.0" created="1798215003">
  <target name="etb" sample_rate="0" cores="2" cpuid="0xffffffff" os="linux" local_capture="yes" supports_live="no" sightline_machine="aarch64" sightline_board="etb" sightline_command="sightline record -q --board etb -g -e instructions -c 100 --apc-protocol 8 -o apc-8.apc ./0-count" sightline_finished="1" />
  <counters>
    <counter key="0x4" type="Sightline_instructions_4" event="0x1" count="100" name="instructions" />
  </counters>
</captured>
