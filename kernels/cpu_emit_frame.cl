// The CPU shape of a stage that emits records. Each work-item takes runs of records, and emits a run's
// output in order into that run's own region.
kernel void yoke_map(long first, long count, global Region* regions, int keys,
                     global Control* control BUFFER_PARAMETERS) {
  for (long next = atomic_inc(&control->next_block); next < count; next = atomic_inc(&control->next_block)) {
    const Region region = regions[next];
    global uchar* table = (global uchar*)(regions + next);
    for (long slot = 0; slot < region.index_slots; ++slot) AT(long, other + (region.index - other_origin))[slot] = 0;

    long record = region.first_record;
#ifdef LANES
    for (; record + LANES <= region.end_record; record += LANES) map_lanes(MAP_ARGUMENTS);
#endif
    for (; record < region.end_record; ++record) map_record(MAP_ARGUMENTS);
  }
}
