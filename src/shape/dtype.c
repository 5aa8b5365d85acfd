#include "shape/dtype.h"

static const struct {
    const char *name;
    int bits;
} dtypes[DTYPE_COUNT] = {
    [DTYPE_UNKNOWN] = {"unknown", 0},
    [DTYPE_FLOAT32] = {"float32", 32},
    [DTYPE_UINT8] = {"uint8", 8},
    [DTYPE_INT8] = {"int8", 8},
    [DTYPE_UINT16] = {"uint16", 16},
    [DTYPE_INT16] = {"int16", 16},
    [DTYPE_INT32] = {"int32", 32},
    [DTYPE_INT64] = {"int64", 64},
    [DTYPE_STRING] = {"string", 0},
    [DTYPE_BOOL] = {"bool", 8},
    [DTYPE_FLOAT16] = {"float16", 16},
    [DTYPE_FLOAT64] = {"float64", 64},
    [DTYPE_UINT32] = {"uint32", 32},
    [DTYPE_UINT64] = {"uint64", 64},
    [DTYPE_COMPLEX64] = {"complex64", 64},
    [DTYPE_COMPLEX128] = {"complex128", 128},
    [DTYPE_BFLOAT16] = {"bfloat16", 16},
    [DTYPE_FLOAT8E4M3FN] = {"float8e4m3fn", 8},
    [DTYPE_FLOAT8E4M3FNUZ] = {"float8e4m3fnuz", 8},
    [DTYPE_FLOAT8E5M2] = {"float8e5m2", 8},
    [DTYPE_FLOAT8E5M2FNUZ] = {"float8e5m2fnuz", 8},
    [DTYPE_UINT4] = {"uint4", 4},
    [DTYPE_INT4] = {"int4", 4},
    [DTYPE_FLOAT4E2M1] = {"float4e2m1", 4},
    [DTYPE_FLOAT8E8M0] = {"float8e8m0", 8},
    [DTYPE_UINT2] = {"uint2", 2},
    [DTYPE_INT2] = {"int2", 2},
};

const char *dtype_name(enum dtype dtype)
{
    return dtypes[dtype].name;
}

enum dtype dtype_from_name(struct text name)
{
    for (int code = 1; code < DTYPE_COUNT; code++)
        if (text_is(name, dtypes[code].name))
            return (enum dtype)code;
    return DTYPE_UNKNOWN;
}

enum dtype dtype_from_code(int64_t code)
{
    return code > 0 && code < DTYPE_COUNT ? (enum dtype)code : DTYPE_UNKNOWN;
}

int dtype_bits(enum dtype dtype)
{
    return dtypes[dtype].bits;
}
