.macro m n
.´if \+
s_
p .ifge(###-##ÿÿÿÿÿÿÿÿ#####ãÜÜÜÜÜÜÌ0####.aädrsig#####																								)	#\n~-1)
.enc_x
_sdwa_.iflt7,s7}0
dif
.endm

gfx1250.co:	file format elf64-amdgpu

Dism 