/* The upper half of a float. */
#pragma once
#pragma GCC system_header

#include "cuda_fp16.h"

TROIKA_NARROW(__nv_bfloat16, __nv_bfloat162, bfloat16, 0x3f803f80u)
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
