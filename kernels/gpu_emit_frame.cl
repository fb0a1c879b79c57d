// The GPU shape of a stage that emits records. Each work-item takes short runs of records, and emits a run's output in
// order into that run's own region, which stays on the device. device/gpu_emitter.cpp has the steps that follow.

// As gpu_emitter.cpp declares it. A region's room is in bytes, a multiple of 8.
typedef struct {
  long records, run_records, block_runs;
  long row_bytes, index_bytes;  // for each row
  long guessed_rows, guessed_pool, guessed_room;
  long first_place;
  // The first launch gives each run the guessed room. A second moves the runs that overflowed to rooms of their own
  // size, after all the guessed ones, and leaves the others alone if the buffer is the same.
  int is_second, is_same_buffer;
  uint overflowed, pool_words;  // zero at launch
} Plan;

long pool_begin(const Region* region) { return (region->rows_end + 7) & ~7L; }
long rows_in(const Region* region, global const Plan* plan) {
  return (region->rows - region->rows_begin) / plan->row_bytes;
}
long pool_in(const Region* region) { return region->pool - pool_begin(region); }

// The rows, the pool and the index, from `place` on.
Region lay_out(long run, long place, long rows, long pool_bytes, global const Plan* plan) {
  Region region;
  region.first_record = run * plan->run_records;
  region.end_record = min(region.first_record + plan->run_records, plan->records);
  region.rows_begin = region.rows = place;
  region.rows_end = place + rows * plan->row_bytes;
  region.pool = pool_begin(&region);
  region.index = region.pool_end = region.pool + pool_bytes;
  const long slots = rows * plan->index_bytes / 8;
  region.index_slots = slots == 0 ? 0 : 1L << (63 - clz(slots));
  return region;
}

// The first launch leaves in `rooms` the words that each run lacks a place for, and the second finds them scanned.
kernel void yoke_map(long first, long count, global Region* regions, int keys, global Control* control,
                     global Plan* plan, global uint* rooms, global uint* row_counts BUFFER_PARAMETERS) {
  for (long run = get_global_id(0); run < count; run += get_global_size(0)) {
    Region region;
    if (plan->is_second && rooms[run + 1] != rooms[run]) {
      const Region full = regions[run];
      const long place = plan->first_place + count * plan->guessed_room + 8L * rooms[run];
      region = lay_out(run, place, rows_in(&full, plan), pool_in(&full), plan);
    } else {
      if (plan->is_same_buffer) continue;
      region = lay_out(run, plan->first_place + run * plan->guessed_room, plan->guessed_rows, plan->guessed_pool, plan);
    }
    regions[run] = region;
    global ulong* index = AT(ulong, other + region.index);
    for (long slot = 0; slot < region.index_slots; ++slot) index[slot] = 0;

    global uchar* table = (global uchar*)(regions + run);
    for (long record = region.first_record; record < region.end_record; ++record) map_record(MAP_ARGUMENTS);

    region = regions[run];
    const long rows = rows_in(&region, plan);
    const bool fits = region.rows <= region.rows_end && region.pool <= region.pool_end;
    const long room = rows * (plan->row_bytes + plan->index_bytes) + pool_in(&region);
    if (!plan->is_second) rooms[run] = fits ? 0 : convert_uint_sat((room + 7) / 8);
    if (!fits) {
      atomic_or(&plan->overflowed, 1);
      continue;
    }
    row_counts[run] = convert_uint_sat(rows);
    if (pool_in(&region) > 0) atomic_add(&plan->pool_words, (uint)(pool_in(&region) / 8));

#ifdef HASH_BITS
    // The index has done its work, and now takes each row's sort key: its block, then some bits of its hash.
    for (long row = 0; row < rows; ++row) {
      hash_row(region.rows_begin + row * plan->row_bytes, 0, (global uchar*)(index + row), keys, control BUFFERS);
      index[row] = (run / plan->block_runs) << HASH_BITS | index[row] % (1 << HASH_BITS);
    }
#endif
  }
}
