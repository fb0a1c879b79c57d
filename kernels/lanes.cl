// A step handles PACKETS vectors of WIDTH records, one record in each lane.
#define LANES (WIDTH * PACKETS)

#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
#define WIDE(name) JOIN(name, WIDTH)

#define EACH_2(f, a, b) f(0, a, b), f(1, a, b)
#define EACH_4(f, a, b) EACH_2(f, a, b), f(2, a, b), f(3, a, b)
#define EACH_8(f, a, b) EACH_4(f, a, b), f(4, a, b), f(5, a, b), f(6, a, b), f(7, a, b)
#define EACH_16(f, a, b) \
  EACH_8(f, a, b), f(8, a, b), f(9, a, b), f(10, a, b), f(11, a, b), f(12, a, b), f(13, a, b), f(14, a, b), f(15, a, b)

#define LANE_NUMBER(lane, a, b) lane
#define LANE_NUMBERS ((WIDE(long))(WIDE(EACH_)(LANE_NUMBER, 0, 0)))
#define STRIDED_LANE(lane, first, stride) (first)[(lane) * (stride)]
#define STRIDED(vector, first, stride) ((vector)(WIDE(EACH_)(STRIDED_LANE, first, stride)))

#ifdef ALIGNED_LANES
#define VECTOR_AT(vector, at) (*(global vector*)(at))
#else
// PoCL turns vloadn and vstoren into many narrow moves.
#define VECTOR_AT(vector, at) ((global struct __attribute__((packed)) { vector lanes; }*)(at))->lanes
#endif
#define LOAD(vector, from) VECTOR_AT(vector, from)
#define STORE(vector, to, value) VECTOR_AT(vector, to) = (value)
#define CONVERT(vector, value) convert_##vector(value)

#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define PREFETCH(address) __builtin_prefetch((const void*)(size_t)(address), 0, 2)
#else
#define PREFETCH(address)
#endif

// An array with an element per lane, which can be read and written a packet at a time.
#define LANE_ARRAY(type, name) type name[LANES] __attribute__((aligned(128)))
#define PACKET(vector, array, packet) ((vector*)(array))[packet]

bool any_lane(WIDE(int) mask) { return any(mask); }

// Fills to[column][packet] from LANES rows of `columns` numbers, in tiles of `tile` = min(columns, WIDTH) columns.
// A tile is `tile` vectors, and log2(WIDTH) perfect shuffles of their elements transpose it.
#define AHEAD(columns) max(LANES, 1024 / (columns))
#define HALF(tile, i) ((i) % 2 ? tile[(i) / 2].hi : tile[(i) / 2].lo)
#define TRANSPOSE(vector, to, from, columns, tile)                                                       \
  for (int packet = 0; packet < PACKETS; ++packet) {                                                     \
    for (int start = 0; start < (columns); start += (tile)) {                                            \
      const int column = start + (tile) <= (columns) ? start : (columns) - (tile);                       \
      const int stride = (columns) > WIDTH ? (columns) : WIDTH;                                          \
      vector rows[tile], mixed[tile];                                                                    \
      _Pragma("unroll") for (int i = 0; i < (tile); ++i) {                                               \
        rows[i] = LOAD(vector, from + packet * WIDTH * (columns) + column + i * stride);                 \
        PREFETCH(from + (packet * WIDTH + AHEAD(columns)) * (columns) + column + i * stride);            \
      }                                                                                                  \
      _Pragma("unroll") for (int round = 1; round < WIDTH; round *= 2) {                                 \
        _Pragma("unroll") for (int i = 0; i < (tile); ++i) {                                             \
          mixed[i] = rows[i];                                                                            \
          mixed[i].even = HALF(rows, i);                                                                 \
          mixed[i].odd = HALF(rows, i + (tile));                                                         \
        }                                                                                                \
        _Pragma("unroll") for (int i = 0; i < (tile); ++i) rows[i] = mixed[i];                           \
      }                                                                                                  \
      _Pragma("unroll") for (int i = 0; i < (tile); ++i) to[column + i][packet] = rows[i];               \
    }                                                                                                    \
  }
