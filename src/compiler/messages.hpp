#pragma once

// A table that is too large for each work-item to have its own is filled in two steps. The map leaves a *message* for
// each emit: the key, and a payload of the values that the combiner reads. Then each key's owner combines that key's
// messages in the order of the records. No atomic touches a result, so it does not depend on timing or on the group
// size.

#include "compiler/program.hpp"

namespace yoke::ir {

struct Messages {
  /// Buffers. A message that was not sent has the key `table_rows`.
  int keys = 0;
  int payloads = 0;
  /// If a record may emit more than once, this buffer holds the number of its first message, and a payload starts with
  /// the record's number, as an int. Otherwise it is 0, and a message has its record's number.
  int starts = 0;

  /// Stores how many messages the record sends in `starts`.
  Function count;
  /// Combines `message` of `record` into `row` of the table. It is called by each `member` of a team, and they divide
  /// a row's columns.
  Function combine;
  int team = 1;
};

/// Makes `map` send messages, to buffers that it adds. Of counted messages it writes only those from `window_begin` up
/// to `window_end`, from the buffers' start.
Messages send_messages(Function& map, std::vector<Buffer>& buffers, bool counted);

}  // namespace yoke::ir
