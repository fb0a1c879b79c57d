// Taking emitted rows out of their regions, whatever their type; it follows region.cl. A row's share of the pool is all
// in one piece, and starts where its first view points: `view_at` bytes into the row.

#define WORD(place) (*(global const long*)(memory + (place)))

// Numbers the rows of all runs in order; `starts` holds the number of each run's first row. Gives each row its place,
// and unless they are null, its words in the pool and its pair for the sort. A row's sort key is in its region's index
// if there is one, and otherwise the row starts with it.
kernel void list_rows(long count, long runs, global const uint* starts, global const Region* regions,
                      global const uchar* memory, long row_bytes, long view_at, global long* places,
                      global uint* pool_words, global uint* sort_keys, global uint* order) {
  for (long row = get_global_id(0); row < count; row += get_global_size(0)) {
    long run = 0;
    for (long after = runs; after - run > 1;) {
      const long middle = (run + after) / 2;
      if (starts[middle] <= row) {
        run = middle;
      } else {
        after = middle;
      }
    }
    global const Region* region = regions + run;
    const long own = row - starts[run];
    const long place = region->rows_begin + own * row_bytes;
    places[row] = place;
    if (pool_words) {
      const long end = row + 1 == starts[run + 1] ? region->pool : WORD(place + row_bytes + view_at);
      pool_words[row] = convert_uint_sat((end - WORD(place + view_at)) / 8);
    }
    if (sort_keys) {
      sort_keys[row] = region->index_slots > 0 ? WORD(region->index + 8 * own) : *(global const uint*)(memory + place);
      order[row] = row;
    }
  }
}

// Copies the rows to the start of `out`, and their pools from `pool_at` on; a team of neighbouring items takes a row.
// Any of these may be null: `order` holds the rows' numbers, in the order wanted; `targets` the scan of a flag for each
// row that is wanted; `pool_starts` the scan of their words in the pool. A copy's views are left for the host to point,
// and the first of them starts with the row's entry of `pool_starts`.
kernel void gather_rows(long count, int team, global const uchar* memory, long row_bytes, long view_at,
                        global const long* places, global const uint* order, global const uint* targets,
                        global const uint* pool_starts, global uchar* out, long pool_at) {
  const int member = get_global_id(0) % team;
  for (long i = get_global_id(0) / team; i < count; i += get_global_size(0) / team) {
    const long row = order ? order[i] : i;
    if (targets && targets[row + 1] == targets[row]) continue;
    global const uchar* from = memory + places[row];
    global uchar* to = out + (targets ? targets[row] : i) * row_bytes;

    if (row_bytes % 4 != 0) {
      for (long at = member; at < row_bytes; at += team) to[at] = from[at];
      continue;
    }
    for (long at = 4 * member; at < row_bytes; at += 4 * team) {
      *(global uint*)(to + at) = pool_starts && at == view_at ? pool_starts[row] : *(global const uint*)(from + at);
    }
    if (!pool_starts) continue;
    const long pool = WORD(places[row] + view_at);
    const long words = pool_starts[row + 1] - pool_starts[row];
    global long* copy = (global long*)(out + pool_at) + pool_starts[row];
    for (long word = member; word < words; word += team) copy[word] = WORD(pool + 8 * word);
  }
}
