.pushsection .ro.macros_on 1
.popsect0on
s_nop 1
.section .foo,:"a"
.long 2
.preŠ–ŠŒõŒ¦nop ê
s_endpgm
