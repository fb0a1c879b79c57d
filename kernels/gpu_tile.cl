// Copies a broadcast's rows [begin, end), as far as it has them, to a tile. `words` counts those of a row.
#define COPY_TILE(word, tile, broadcast, words, begin, end)                                           \
  for (long at = max(begin, 0) * (long)(words) + get_local_id(0); at < min(end, broadcast##_rows) * (long)(words); \
       at += get_local_size(0)) {                                                                     \
    LOCAL_AT(word, tile)[at - (begin) * (long)(words)] = AT(word, broadcast)[at];                     \
  }
