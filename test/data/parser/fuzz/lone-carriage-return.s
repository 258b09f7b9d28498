stt-t-tof&&endm_c0n  
s_nop t.mac0t-t-tof&&enedm.&&endm. 