// The loops that find a device's ceilings. The build defines CHAINS, and the vector types FLOATS, WORDS and, where the
// device has them, DOUBLES. Each kernel stores what it computed, so that none of it can be dropped.

#pragma OPENCL FP_CONTRACT ON

// The chains are independent, so no multiply-add waits for another. The factor and the term are
// arguments, so the compiler cannot fold them.
#define MULTIPLY_ADD(name, Vector)                                               \
  kernel void name(global Vector* out, int steps, float factor, float term) {    \
    const Vector a = (Vector)(factor);                                           \
    const Vector b = (Vector)(term);                                             \
    Vector x[CHAINS];                                                            \
    _Pragma("unroll") for (int i = 0; i < CHAINS; ++i) {                         \
      x[i] = (Vector)((float)(get_global_id(0) + i));                            \
    }                                                                            \
    _Pragma("unroll 8") for (int step = 0; step < steps; ++step) {               \
      _Pragma("unroll") for (int i = 0; i < CHAINS; ++i) x[i] = x[i] * a + b;    \
    }                                                                            \
    _Pragma("unroll") for (int i = 1; i < CHAINS; ++i) x[0] += x[i];             \
    out[get_global_id(0)] = x[0];                                                \
  }

MULTIPLY_ADD(multiply_add_floats, FLOATS)
#ifdef DOUBLES
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
MULTIPLY_ADD(multiply_add_doubles, DOUBLES)
#endif

// Each group reads `length` vectors, a multiple of four times its size, from `stride` times its number on. Its items
// take turns, which coalesces on a GPU; a CPU's group is one item. `zero` hides that every pass reads the same.
kernel void read_words(global WORDS* out, int passes, global const WORDS* words, int length, int stride, int zero) {
  const int items = get_local_size(0);
  WORDS a = 0, b = 0, c = 0, d = 0;
  for (int pass = 0; pass < passes; ++pass) {
    global const WORDS* from = words + get_group_id(0) * stride + (pass & zero);
    for (int i = get_local_id(0); i < length; i += 4 * items) {
      a += from[i];
      b += from[i + items];
      c += from[i + 2 * items];
      d += from[i + 3 * items];
    }
  }
  out[get_global_id(0)] = a + b + c + d;
}
