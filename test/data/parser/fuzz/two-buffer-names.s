.macro two a
 sync=lds
 d1nv_movasm
t_ÿÿÿÿÿÿÿÿl3 0
; st.token:1nv_movasm-opt_ÿÿÿÿÿÿÿÿly of sectie format elf6410ÿÿ{R²?V ; s!!!!!!!!nc=lds
 d1nv_movasm
t_ÿÿÿÿÿÿÿÿl3 0
; st.token:1nv_movasm-pt_ÿÿÿÿÿÿÿÿly of sectie format elf6410ÿÿ{R²?V ; s!!!UUUUUUU!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!t.token:1

x: dss_barrier ; asm.ifle allow=wait-vm
n], 0 ; asm-opt: lds=b
  n = n + 1
.endm
n = 1
.loc 1 2 0
; ase-opt: lds=a sync=ldsJtwo 0
# asm-v1, v2
tokße_me_mov_b32 s2, (- 6°)
s_m 5)token || ‡‡‡ ‡‡‡‡,pt¹ßon
.888loc 0 
; st.token:1nv_movasm
t_ÿ6°)
s_m 5)token || ‡‡‡ ‡‡‡‡,pt¹ßo•õÑ“oc 0 
; st.token:1nv_movasm
t_ÿÿÿÿÿÿÿÿl3 0
; st.token:1nv_movasm-opt_ÿÿÿÿov_ on
.loc 1 3 0
; ync=lds
two 1
# asm- st.toke1nv_movasm
t_ÿÿÿÿÿÿÿÿl3 0
; -vm
