// Where a run of records emits. yoke/detail/region.hpp explains it.
typedef struct {
  long first_record, end_record;
  long rows_begin, rows, rows_end;
  long pool, pool_end;
  long index, index_slots;
} Region;
