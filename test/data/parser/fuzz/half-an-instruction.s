.rept 40
.long 0xd0310000
s_nop 0
.endr
