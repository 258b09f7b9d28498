.pushsectionÿÿÿÿ.loc_labellong 1
pos.epction.cfâi_
s_nop .end_amdgpu_pal_metadata1hhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhh.zerohhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhh
.s^teio.longn .foo,"a"
.long 2
.previous
s_nop 2
s_enhhhhhhhhhhhhh
.s^teio.longn .foo,"a"
.long 2
.previous
s_nop 2
s5_endpgm
