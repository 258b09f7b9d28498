.set BLOCK_BYTES, 4096

.set sX, 4
.set sY, 6
.set sScale, 8
.set sBlocks, 9
.set vOffset, 1
.set vX, 4
.set vY, 8

.macro multiply_add sums, values
  .irp i, 0, 1, 2, 3
    v_fmac_f32 v[\sums+\i], s[sScale], v[\values+\i]
  .endr
.endm
