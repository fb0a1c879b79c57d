// The GPU shape. A work-group takes a block at a time, and neighbouring work-items take neighbouring records. Each
// combines into a table of its own in `scratch`; the group then merges those, in the order of its items, into the
// block's table. No atomics touch a result, and any group size is right.
kernel void yoke_map(long first, long count, long block_records, global uchar* tables, long table_bytes, int keys,
                     global Control* control, global uchar* scratch BUFFER_PARAMETERS) {
  const long item = get_local_id(0);
  const long items = get_local_size(0);
  global uchar* group_tables = scratch + get_group_id(0) * items * table_bytes;
  global uchar* table = group_tables + item * table_bytes;

  for (long block = get_group_id(0); block * block_records < count; block += get_num_groups(0)) {
    for (long key = 0; key < keys; ++key) clear_slot(key, table);
    const long end = min((block + 1) * block_records, count);
    for (long record = block * block_records + item; record < end; record += items) map_record(MAP_ARGUMENTS);
    barrier(CLK_GLOBAL_MEM_FENCE);

    global uchar* merged = tables + block * table_bytes;
    for (long key = item; key < keys; key += items) {
      clear_slot(key, merged);
      for (long other = 0; other < items; ++other) merge_slot(key, merged, group_tables + other * table_bytes);
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
  }
}
