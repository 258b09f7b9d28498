
gfx1250.co:	file format elf64-amdgpu

Disassembly of section .text:

0000000000001900 <k>:
	s_get_pc_i64 s[4:5]                    // 000000001900: BE844700
	s_prefetch_inst s[4:5], 0x20, m0, 31   // 000000001904: F40487C2 FA000020
	s_set_vgpr_msb 0x40                    // 00000000190C: BF860040
	v_mov_b32_e32 v72 /*v328*/, v72        // 000000001910: 7E900348
	s_cbranch_scc1 L0                      // 000000001914: BFA20003
	.long 0xd0310000                       // 000000001918: D0310000
	v_illegal                              // 00000000191C: 00000000
	v_cmp_ge_u16_e32 vcc_lo, s4, v4        // 000000001920: 7C7C0804

0000000000001924 <L0>:
	s_branch 65531                         // 000000001924: BFA0FFFB <k+0x14>
		...
	s_endpgm                               // 000000001930: BFB00000
