// Delivers messages to the teams that own their keys; src/compiler/messages.hpp explains them.

#ifdef COUNTED
#define FIRST_MESSAGE(record) (clamp((long)AT(uint, MESSAGE_STARTS)[record], window_begin, window_end) - window_begin)
#define RECORD_OF(message) AT(int, MESSAGE_PAYLOADS + (message) * PAYLOAD_BYTES)[0]
#else
#define FIRST_MESSAGE(record) (record)
#define RECORD_OF(message) (message)
#endif

#ifdef LOCAL_TABLE
#define MASK_WORDS 16
#define SLOT_WORDS (SLOT_BYTES / sizeof(SLOT_WORD))
// Where word `at` of a slice lies in the whole table.
#define PLACE(at) (((at) / SLOT_WORDS * slices + slice) * SLOT_WORDS + (at) % SLOT_WORDS)

// A group keeps one slice of a chunk's table in local memory: the keys that leave one remainder by `slices`. It takes the
// chunk's messages a few hundred at a time, and marks each in the bit mask of its owner, who then walks its bits in order.
kernel void yoke_combine(FRAME_PARAMETERS, int slices, int resumes, local SLOT_WORD* words, local uint* masks) {
  const int item = get_local_id(0);
  const int items = get_local_size(0);
  const int teams = max(items / TEAM, 1);
  global const int* sent_to = AT(int, MESSAGE_KEYS);
  local uchar* table = (local uchar*)words;

  for (long unit = get_group_id(0); unit < chunks * slices; unit += get_num_groups(0)) {
    const Chunk chunk = whole_chunk(unit / slices, count, block_records, chunk_records);
    global SLOT_WORD* whole = AT(SLOT_WORD, tables + unit / slices * table_bytes);
    const int slice = unit % slices;
    const int rows = (keys - slice + slices - 1) / slices;
    for (int row = item; !resumes && row < rows; row += items) clear_slot(row, table);
    for (int at = item; resumes && at < rows * SLOT_WORDS; at += items) words[at] = whole[PLACE(at)];

    const long end = FIRST_MESSAGE(chunk.begin + chunk.count);
    for (long step = FIRST_MESSAGE(chunk.begin); step < end; step += 32 * MASK_WORDS) {
      for (int at = item; at < teams * MASK_WORDS; at += items) masks[at] = 0;
      barrier(CLK_LOCAL_MEM_FENCE);
      for (int at = item; at < 32 * MASK_WORDS && step + at < end; at += items) {
        const int key = sent_to[step + at];
        if ((uint)key < (uint)keys && key % slices == slice) atomic_or(&masks[at / 32 * teams + key / slices % teams], 1U << at % 32);
      }
      barrier(CLK_LOCAL_MEM_FENCE);
      for (int place = item; place < teams * TEAM; place += items) {
        // Every team finds its next message first, so that they all combine at once.
        uint bits = 0;
        for (int word = -1;; bits &= bits - 1) {
          while (bits == 0 && ++word < MASK_WORDS) bits = masks[word * teams + place / TEAM];
          if (bits == 0) break;
          const long message = step + 32 * word + 31 - clz(bits & -bits);
          const long record = RECORD_OF(message);
          combine(message, sent_to[message] / slices, place % TEAM, MAP_ARGUMENTS);
        }
      }
      barrier(CLK_LOCAL_MEM_FENCE);
    }

    barrier(CLK_LOCAL_MEM_FENCE);
    for (int at = item; at < rows * SLOT_WORDS; at += items) whole[PLACE(at)] = words[at];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}

#else

// The messages have been sorted by key, stably. The team at the head of each run of one key and one block combines that
// run into the block's table.
kernel void yoke_combine(FRAME_PARAMETERS, long messages, global const int* sorted_keys, global const uint* order) {
  for (long place = get_global_id(0); place < messages * TEAM; place += get_global_size(0)) {
    long at = place / TEAM;
    const int key = sorted_keys[at];
    if ((uint)key >= (uint)keys) continue;
    const long block = RECORD_OF((long)order[at]) / block_records;
    if (at > 0 && sorted_keys[at - 1] == key && RECORD_OF((long)order[at - 1]) >= block * block_records) continue;

    global uchar* table = tables + block * table_bytes;
    for (; at < messages && sorted_keys[at] == key; ++at) {
      const long record = RECORD_OF((long)order[at]);
      if (record >= (block + 1) * block_records) break;
      combine(order[at], key, place % TEAM, MAP_ARGUMENTS);
    }
  }
}

#endif
