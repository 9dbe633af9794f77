/* How a tensor is described. Clients read and write these fields directly. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "oneapi/dnnl/c/enums.h"

#define DNNL_MAX_NDIMS 12
#define DNNL_RNN_MAX_N_PARTS 4

/* Stand-ins for a value that is given only at execution. */
#define DNNL_RUNTIME_DIM_VAL INT64_MIN
#define DNNL_RUNTIME_SIZE_VAL ((size_t)DNNL_RUNTIME_DIM_VAL)
#define DNNL_RUNTIME_S32_VAL DNNL_RUNTIME_S32_VAL_REP
#define DNNL_RUNTIME_F32_VAL (DNNL_RUNTIME_F32_VAL_REP.f)

static const int DNNL_RUNTIME_S32_VAL_REP __attribute__((unused)) = INT32_MIN;
static const union {
  unsigned u;
  float f;
} DNNL_RUNTIME_F32_VAL_REP __attribute__((unused)) = {0x7fc000d0};

typedef int64_t dnnl_dim_t;
typedef dnnl_dim_t dnnl_dims_t[DNNL_MAX_NDIMS];

typedef enum {
  dnnl_format_kind_undef,
  dnnl_format_kind_any,
  dnnl_blocked,
  dnnl_format_kind_wino,
  dnnl_format_kind_rnn_packed
} dnnl_format_kind_t;

/* The inner blocks, listed from outermost to innermost, form a dense tile. `strides` steps from tile to tile. */
typedef struct {
  dnnl_dims_t strides;
  int inner_nblks;
  dnnl_dims_t inner_blks; /* Each block's size... */
  dnnl_dims_t inner_idxs; /* ...and its axis. */
} dnnl_blocking_desc_t;

/* Tenon never chooses the next two formats, and refuses them. Their structs only give the union its size. */

typedef enum {
  dnnl_wino_undef,
  dnnl_wino_wei_aaOIoi,
  dnnl_wino_wei_aaOio,
  dnnl_wino_wei_aaOBiOo,
  dnnl_wino_wei_OBaaIBOIio
} dnnl_wino_memory_format_t;

typedef struct {
  dnnl_wino_memory_format_t wino_format;
  int r, alpha, ic, oc, ic_block, oc_block, ic2_block, oc2_block;
  float adj_scale;
  size_t size;
} dnnl_wino_desc_t;

typedef enum { dnnl_packed_format_undef, dnnl_ldigo_p, dnnl_ldgoi_p, dnnl_ldio_p } dnnl_rnn_packed_memory_format_t;

typedef struct {
  dnnl_rnn_packed_memory_format_t format;
  int n_parts, n, ldb;
  int parts[DNNL_RNN_MAX_N_PARTS];
  size_t part_pack_size[DNNL_RNN_MAX_N_PARTS];
  unsigned pack_part[DNNL_RNN_MAX_N_PARTS];
  size_t offset_compensation, size;
  char reserved[200];
} dnnl_rnn_packed_desc_t;

typedef enum {
  dnnl_memory_extra_flag_none = 0x0,
  dnnl_memory_extra_flag_compensation_conv_s8s8 = 0x1,
  dnnl_memory_extra_flag_scale_adjust = 0x2,
  dnnl_memory_extra_flag_rnn_u8s8_compensation = 0x4,
  dnnl_memory_extra_flag_gpu_rnn_u8s8_compensation = 0x4,
  dnnl_memory_extra_flag_compensation_conv_asymmetric_src = 0x8,
  dnnl_memory_extra_flag_rnn_s8s8_compensation = 0x16
} dnnl_memory_extra_flags_t;

typedef struct {
  uint64_t flags;
  int compensation_mask;
  float scale_adjust;
  int asymm_compensation_mask;
  char reserved[60]; /* The client's to use: kept, and never compared. */
} dnnl_memory_extra_desc_t;

/* All zeros, or just `ndims` 0, means "no tensor". */
typedef struct {
  int ndims;
  dnnl_dims_t dims;
  dnnl_data_type_t data_type;
  dnnl_dims_t padded_dims; /* `dims` rounded up to whole blocks. */
  dnnl_dims_t padded_offsets;
  dnnl_dim_t offset0; /* Elements from the data handle to the first element. */
  dnnl_format_kind_t format_kind;
  union {
    dnnl_blocking_desc_t blocking;
    dnnl_wino_desc_t wino_desc;
    dnnl_rnn_packed_desc_t rnn_packed_desc;
  } format_desc;
  dnnl_memory_extra_desc_t extra;
} dnnl_memory_desc_t;
