// Merges the rows of a keyed stage that have equal keys, in place, once they are sorted by block and hash.
//
// A work-item takes one stretch of a block's sorted rows, so each has the same work however hot a key is. It merges
// each row, in order, into the stretch's first row with that key. The host merges what several stretches leave of it.
// Stretches are counted from the start of their block, so no result depends on the split or on the size of a group.
// The host defines STRETCH, a power of two up to 64.

// `order` holds the numbers of the sorted rows, `starts` that of each run's first row. By its number, a row gets 1 in
// `kept` if it stays, and otherwise 0 there and in `pool_words`, which may be null.
kernel void yoke_merge(long runs, long count, global const uint* starts, int keys, global Control* control,
                       long block_runs, global const uint* sort_keys, global const uint* order,
                       global const long* places, global uint* kept, global uint* pool_words BUFFER_PARAMETERS) {
  for (long window = get_global_id(0) * STRETCH; window < count; window += get_global_size(0) * STRETCH) {
    // Of each block that reaches into the window, at most one stretch starts there.
    const long window_end = min(window + STRETCH, count);
    for (long at = window; at < window_end;) {
      const long block = sort_keys[at] >> HASH_BITS;
      const long begin = at + ((starts[block * block_runs] - at) & (STRETCH - 1));
      at = starts[min((block + 1) * block_runs, runs)];
      const long end = begin < window_end ? min(begin + STRETCH, at) : begin;

      ulong firsts = 0;  // a bit for each row of the stretch that stays and has the present sort key
      for (long i = begin; i < end; ++i) {
        if (i > begin && sort_keys[i] != sort_keys[i - 1]) firsts = 0;
        const uint row = order[i];
        kept[row] = 1;
        for (ulong left = firsts; left != 0 && kept[row]; left &= left - 1) {
          const uint earlier = order[begin + 63 - clz(left & -left)];
          merge_row(places[row], places[earlier], (global uchar*)(kept + row), keys, control BUFFERS);
        }
        if (kept[row]) {
          firsts |= 1UL << (i - begin);
        } else if (pool_words) {
          pool_words[row] = 0;
        }
      }
    }
  }
}
