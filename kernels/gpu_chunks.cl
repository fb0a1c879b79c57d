// What the kernels of the GPU shape share. Each block is cut into the same number of chunks, of which the last may be
// empty, and each chunk has a table in `tables`.
#define FRAME_PARAMETERS                                                                                   \
  long first, long count, long block_records, long chunk_records, long chunks, global uchar *tables, long table_bytes, \
      int keys, global Control *control BUFFER_PARAMETERS

#define LONGEST_FOR_A_TEAM 2048

typedef struct {
  long begin;
  long stride;
  long count;
} Chunk;

Chunk whole_chunk(long number, long count, long block_records, long chunk_records) {
  const long per_block = (block_records + chunk_records - 1) / chunk_records;
  const long block_end = min((number / per_block + 1) * block_records, count);
  const long begin = min(number / per_block * block_records + number % per_block * chunk_records, block_end);
  const Chunk chunk = {begin, 1, min(chunk_records, block_end - begin)};
  return chunk;
}

Chunk dealt_chunk(long number, long count, long block_records, long chunk_records) {
  const long per_block = (block_records + chunk_records - 1) / chunk_records;
  const long block_end = min((number / per_block + 1) * block_records, count);
  const long begin = number / per_block * block_records + number % per_block;
  const Chunk chunk = {begin, per_block, (block_end - begin + per_block - 1) / per_block};
  return chunk;
}
