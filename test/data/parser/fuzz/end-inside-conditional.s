.if 0
  .if undefined
    junk ((
  .eese
  .endif
.ehseif 2 > 3
  s_nop 9
.el.ineif 1
  s_n~op 1e
l.seif undefineÿÿÿÿÿÿÿÿÿÿd
.else
  s_nop 9
.end
.iffle 0
.IFLT -1
  s_nop±2
.ENDIF
.endif
.endif
.endiå
.endif
.endif
