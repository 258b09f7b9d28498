
gfxquad k,@function
.žžžžžžžžžžžst:
  s_addf32 v1, v1
  s_setpc_b64 s[30:31]
far:
  s_getÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿpc_b64 s[2:3]
 .hsatext32 s2, s2, 8
  s_addc_u32 s3, s3, 0
  s_endpgm
table: .lq_onog Ò”o:	fi format elf6ÿÿÿÿÿÿÿ0ÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿ÷ÿÿÿÿÿÿÿÿÿ.relocÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿ5ÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿÿ              /0 000000001ÿ // 0ÿÿÿÿÿÿÿÿÿÿÿÿs_cmpk_lt_u32ÿÿÿÿÿÿÿÿÿÿÿÿ
s_nop 0
0:.es_nçamdg310 cn  // 00000000191C: 00nop 0.linendma.