// Multiply-adds are fused only where the functor asks for it, so that every device rounds alike.
#pragma OPENCL FP_CONTRACT OFF

#define AT(type, bytes) ((global type*)(bytes))
#define LOCAL_AT(type, bytes) ((local type*)(bytes))
// Where a record starts among interleaved ones; src/compiler/gpu_plan.hpp explains them.
#define IN_TILE(record, row_bytes, grain) (((record) & -32) * (row_bytes) + ((record) & 31) * (grain))

#ifndef TABLE_SPACE
#define TABLE_SPACE global
#endif

// Zero at launch.
typedef struct {
  int next_block;
  int faulted;
} Control;

void fault(global Control* control) { atomic_or(&control->faulted, 1); }

#define MAP_PARAMETERS \
  long record, long first, TABLE_SPACE uchar *restrict table, int table_rows, global Control *control BUFFER_PARAMETERS
#define MAP_ARGUMENTS record, first, table, keys, control BUFFERS
