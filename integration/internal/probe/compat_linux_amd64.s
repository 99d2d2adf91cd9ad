#include "textflag.h"

// func syscall32(number, first, second uint32) int32
TEXT ·syscall32(SB), NOSPLIT, $0-20
	MOVL number+0(FP), AX
	MOVL first+4(FP), BX
	MOVL second+8(FP), CX
	INT  $0x80
	MOVL AX, ret+16(FP)
	RET
