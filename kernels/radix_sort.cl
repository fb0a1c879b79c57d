// One pass of a stable radix sort of (key, payload) pairs; it follows scan.cl. Each work-group counts the digits of one
// chunk, the counts are scanned digit by digit, and each group then moves its chunk. The host defines DIGITS.

// Copies of each counter, so that the items of a warp never wait for one another.
#define COPIES 32

#define DIGIT(key) (int)((key) >> shift & mask)

kernel void count_digits(long n, long chunk, int shift, int mask, global const uint* keys, global uint* counts) {
  local uint copies[DIGITS * COPIES];
  const int item = get_local_id(0);
  const int items = get_local_size(0);
  for (int i = item; i < DIGITS * COPIES; i += items) copies[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  const long begin = get_group_id(0) * chunk;
  const long end = min(begin + chunk, n);
  for (long i = begin + item; i < end; i += items) atomic_inc(&copies[DIGIT(keys[i]) * COPIES + item % COPIES]);
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int digit = item; digit < DIGITS; digit += items) {
    uint count = 0;
    for (int i = 0; i < COPIES; ++i) count += copies[digit * COPIES + (digit + i) % COPIES];
    counts[digit * get_num_groups(0) + get_group_id(0)] = count;
  }
}

// There is a counter for each digit and item, in that order, and a word's gap after each item's share of their scan.
#define COUNTER(i) counters[(i) + (i) / DIGITS * 2]

// Sorts a tile at a time in local memory, so that neighbouring items write neighbouring pairs.
kernel void move_pairs(long n, long chunk, int shift, int mask, global const uint* starts, global const uint* keys,
                       global const uint* payloads, global uint* moved_keys, global uint* moved_payloads) {
  local ScanSpace space;
  local uint tile_keys[MOST_ITEMS * EACH];
  local uint tile_payloads[MOST_ITEMS * EACH];
  local ushort counters[MOST_ITEMS * (DIGITS + 2)];
  local uint next[DIGITS];
  const int item = get_local_id(0);
  const int items = get_local_size(0);
  const int group = get_group_id(0);
  for (int digit = item; digit < DIGITS; digit += items) next[digit] = starts[digit * get_num_groups(0) + group];

  const long end = min((group + 1) * chunk, n);
  for (long at = group * chunk; at < end; at += items * EACH) {
    const int size = min(end - at, (long)items * EACH);
    for (int i = item; i < size; i += items) {
      tile_keys[i] = keys[at + i];
      tile_payloads[i] = payloads != 0 ? payloads[at + i] : at + i;
    }
    for (int digit = 0; digit < DIGITS; ++digit) COUNTER(digit * items + item) = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    uint own_keys[EACH];
    uint own_payloads[EACH];
#pragma unroll
    for (int k = 0; k < EACH; ++k) {
      if (item * EACH + k >= size) continue;
      own_keys[k] = tile_keys[item * EACH + k];
      own_payloads[k] = tile_payloads[item * EACH + k];
      ++COUNTER(DIGIT(own_keys[k]) * items + item);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    // Each counter becomes the end of its pairs in the sorted tile; placing them backwards then leaves their start.
    uint own = 0;
    for (int i = 0; i < DIGITS; ++i) own += COUNTER(item * DIGITS + i);
    uint sum = scan_group(own, &space).x;
    for (int i = 0; i < DIGITS; ++i) COUNTER(item * DIGITS + i) = sum += COUNTER(item * DIGITS + i);
    barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll
    for (int k = EACH - 1; k >= 0; --k) {
      if (item * EACH + k >= size) continue;
      const int place = --COUNTER(DIGIT(own_keys[k]) * items + item);
      tile_keys[place] = own_keys[k];
      tile_payloads[place] = own_payloads[k];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int i = item; i < size; i += items) {
      const int digit = DIGIT(tile_keys[i]);
      const uint place = next[digit] + (i - COUNTER(digit * items));
      // A driver may go on after an earlier kernel has failed, and `starts` is then garbage.
      if (place >= n) continue;
      moved_keys[place] = tile_keys[i];
      moved_payloads[place] = tile_payloads[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int digit = item; digit < DIGITS; digit += items) {
      next[digit] += (digit + 1 < DIGITS ? COUNTER((digit + 1) * items) : size) - COUNTER(digit * items);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
