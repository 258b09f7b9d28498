.macro two a
  ds_read_b32 v[\a], v0
L\@:
  v_mov_b32 v[\a+n], 0 ; asm-opt: lds=b
  n = n + 1
.endm
n = 1
.loc 1 2 0
; asm-opt: lds=a sync=lds
two 1
# asm-opt: off
v_mov_b32 v1, v2
two 4 ; asm-opt: on
.loc 1 3 0
; st.token:1

x: ds_write_b32 v1, v2
s_waitcnt lgkmcnt(0) ; asm-opt: fence
.long 0xbf800000, 0x7e000301
v_mov_b32 v[n], later
later = 3
.exchange v[8:11], wave=64, mi=16, unpack=v1
s_barrier ; asm-opt: allow=wait-vm
