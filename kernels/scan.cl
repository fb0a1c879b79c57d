// Exclusive prefix sums, by reducing and then scanning: each work-group takes one chunk of the counts, and only the end
// of a kernel hands anything between groups. Sums saturate, so a total that does not fit reads UINT_MAX.
//
// The host defines MOST_ITEMS, the largest work-group, and EACH, an item's share of a tile. EACH is odd, so that items
// which walk their own shares of local memory use different banks.

#define RAKE 16

typedef struct {
  uint values[MOST_ITEMS + MOST_ITEMS / RAKE];  // with a gap after each rake, for the banks' sake
  uint rakes[MOST_ITEMS / RAKE];
} ScanSpace;

// Gives each item the sum of the earlier items' values in x, and of all in y. Every item of the group must call it.
uint2 scan_group(uint value, local ScanSpace* space) {
  const int item = get_local_id(0);
  const int items = get_local_size(0);
  space->values[item + item / RAKE] = value;
  barrier(CLK_LOCAL_MEM_FENCE);

  if (item * RAKE < items) {
    uint sum = 0;
    for (int i = item * RAKE; i < min((item + 1) * RAKE, items); ++i) {
      const uint next = space->values[i + item];
      space->values[i + item] = sum;
      sum = add_sat(sum, next);
    }
    space->rakes[item] = sum;
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  uint before = space->values[item + item / RAKE];
  uint all = 0;
  for (int rake = 0; rake * RAKE < items; ++rake) {
    if (rake == item / RAKE) before = add_sat(before, all);
    all = add_sat(all, space->rakes[rake]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return (uint2)(before, all);
}

kernel void sum_chunks(long n, long chunk, global const uint* counts, global uint* sums) {
  local ScanSpace space;
  const long begin = get_group_id(0) * chunk;
  const long end = min(begin + chunk, n);
  uint own = 0;
  for (long i = begin + get_local_id(0); i < end; i += get_local_size(0)) own = add_sat(own, counts[i]);
  const uint all = scan_group(own, &space).y;
  if (get_local_id(0) == 0) sums[get_group_id(0)] = all;
}

// A single group reads no `sums`.
kernel void scan_chunks(long n, long chunk, global uint* counts, global const uint* sums) {
  local ScanSpace space;
  local uint tile[MOST_ITEMS * EACH];
  const int item = get_local_id(0);
  const int items = get_local_size(0);
  const int group = get_group_id(0);

  uint earlier = 0;
  for (int i = item; i < group; i += items) earlier = add_sat(earlier, sums[i]);
  uint carry = scan_group(earlier, &space).y;

  const long end = min((group + 1) * chunk, n);
  for (long at = group * chunk; at < end; at += items * EACH) {
    for (int i = item; i < items * EACH; i += items) tile[i] = at + i < end ? counts[at + i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    uint own = 0;
    for (int k = 0; k < EACH; ++k) own = add_sat(own, tile[item * EACH + k]);
    const uint2 scanned = scan_group(own, &space);
    uint sum = add_sat(carry, scanned.x);
    for (int k = 0; k < EACH; ++k) {
      const uint next = tile[item * EACH + k];
      tile[item * EACH + k] = sum;
      sum = add_sat(sum, next);
    }
    carry = add_sat(carry, scanned.y);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int i = item; i < items * EACH && at + i < end; i += items) counts[at + i] = tile[i];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (item == 0 && group + 1 == get_num_groups(0)) counts[n] = carry;
}
