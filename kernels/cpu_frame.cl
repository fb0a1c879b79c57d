// The CPU shape. Each work-item is a thread that takes whole blocks, and combines a block's records in order into that
// block's own table. So the number of work-items changes no result.
kernel __attribute__((reqd_work_group_size(1, 1, 1))) void yoke_map(long first, long count, long block_records,
                                                                    global uchar* tables, long table_bytes, int keys,
                                                                    global Control* control BUFFER_PARAMETERS) {
  for (;;) {
    const long block = atomic_inc(&control->next_block);
    long record = block * block_records;
    if (record >= count) return;
    const long end = min(record + block_records, count);
    global uchar* table = tables + block * table_bytes;
    for (long key = 0; key < keys; ++key) clear_slot(key, table);
#ifdef LANES
    for (; record + LANES <= end; record += LANES) map_lanes(MAP_ARGUMENTS);
#endif
    for (; record < end; ++record) map_record(MAP_ARGUMENTS);
  }
}
