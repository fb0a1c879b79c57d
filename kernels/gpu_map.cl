// The GPU shape's map. A work-group takes a chunk of a block at a time, and goes through it in steps in which neighbouring
// work-items take neighbouring records. Any group size that is a power of two is right.

#ifdef SHARES_ROWS
// Lets teams of `team` items sum the rows of this step whose lengths lie in (shortest, longest].
void share_rows(long step_begin, long stride, int team, int shortest, int longest, local int* listed, MAP_PARAMETERS) {
  const int item = get_local_id(0);
  const int keys = table_rows;
  const int length = LOCAL_AT(int, ROW_LENGTHS)[item];
  local int* list = listed + 1;
  if (item == 0) *listed = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (length > shortest && length <= longest) list[atomic_inc(listed)] = item;
  barrier(CLK_LOCAL_MEM_FENCE);

  const int rows = *listed;
  for (int done = 0; done < rows; done += get_local_size(0) / team) {
    const int owner = done + item / team < rows ? list[done + item / team] : -1;
    record = step_begin + owner * stride;
    if (owner >= 0) share_row(item, item % team, team, MAP_ARGUMENTS);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (owner >= 0 && item % team == 0) total_row(item, owner, team, MAP_ARGUMENTS);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}
#endif

kernel void yoke_map(FRAME_PARAMETERS, local ulong* own) {
  const int item = get_local_id(0);
  const int items = get_local_size(0);
#ifdef OWN_TABLES
  // An odd number of words apart, the items' tables fall on different banks.
  const int apart = (table_bytes + 7) / 8 | 1;
  local uchar* table = (local uchar*)(own + item * apart);
#else
  TABLE_SPACE uchar* table = 0;
#endif

  for (long number = get_group_id(0); number < chunks; number += get_num_groups(0)) {
#ifdef SHARES_ROWS
    // Long rows often come together, so a block's records are dealt to its chunks in turn.
    const Chunk chunk = dealt_chunk(number, count, block_records, chunk_records);
#else
    const Chunk chunk = whole_chunk(number, count, block_records, chunk_records);
#endif
#ifdef OWN_TABLES
    for (int key = 0; key < keys; ++key) clear_slot(key, table);
#endif

    int done = 0;
#ifdef TILED
    for (; done + items * STEP_LANES <= chunk.count; done += items * STEP_LANES) {
      const long record = chunk.begin + done + item * STEP_LANES;
      map_tiled(MAP_ARGUMENTS);
    }
#endif
    for (; done < chunk.count; done += items) {
      const long record = chunk.begin + (done + item) * chunk.stride;
#ifdef SHARES_ROWS
      LOCAL_AT(int, ROW_LENGTHS)[item] = 0;
      if (done + item < chunk.count) measure_row(item, MAP_ARGUMENTS);
      for (int whole = 0; whole < 2; ++whole) {
        share_rows(record - item * chunk.stride, chunk.stride, whole ? items : min(items, 16),
                   whole ? LONGEST_FOR_A_TEAM : SHORTEST_SHARED, whole ? INT_MAX : LONGEST_FOR_A_TEAM,
                   LOCAL_AT(int, ROW_LIST), MAP_ARGUMENTS);
      }
#endif
      if (done + item < chunk.count) map_record(item, MAP_ARGUMENTS);
    }

#ifdef OWN_TABLES
    for (int width = items / 2; width > 0; width /= 2) {
      barrier(CLK_LOCAL_MEM_FENCE);
      for (int key = 0; item < width && key < keys; ++key) merge_own(key, table, table + width * apart * 8);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int at = item; at < table_bytes; at += items) tables[number * table_bytes + at] = ((local uchar*)own)[at];
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
  }
}

#ifdef COUNTED
kernel void yoke_count(FRAME_PARAMETERS) {
  TABLE_SPACE uchar* table = 0;
  for (long record = get_global_id(0); record < count; record += get_global_size(0)) count_record(MAP_ARGUMENTS);
}
#endif

#ifdef HAS_TABLE
// The second pass: an item clears one slot of a block's table, and merges into it those of the block's chunks, in order.
kernel void yoke_merge(global uchar* tables, long table_bytes, int keys, long blocks, global const uchar* chunk_tables,
                       long chunks_per_block) {
  for (long slot = get_global_id(0); slot < blocks * keys; slot += get_global_size(0)) {
    const long block = slot / keys;
    clear_merged(slot % keys, tables + block * table_bytes);
    for (long chunk = block * chunks_per_block; chunk < (block + 1) * chunks_per_block; ++chunk) {
      merge_slot(slot % keys, tables + block * table_bytes, chunk_tables + chunk * table_bytes);
    }
  }
}
#endif
