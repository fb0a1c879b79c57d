// Multiply-adds are fused only where the functor asks for it, so that every device rounds alike.
#pragma OPENCL FP_CONTRACT OFF

#define AT(type, bytes) ((global type*)(bytes))

// Zero at launch.
typedef struct {
  int next_block;
  int faulted;
} Control;

void fault(global Control* control) { atomic_or(&control->faulted, 1); }

#define MAP_PARAMETERS \
  long record, long first, global uchar *restrict table, int table_rows, global Control *control BUFFER_PARAMETERS
#define MAP_ARGUMENTS record, first, table, keys, control BUFFERS
