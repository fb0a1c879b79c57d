#pragma once

// What every reader shares: the walk over the parts of an input, the cutting of text, and the numbering of lines.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/input.hpp"
#include "io/records.hpp"
#include "io/text.hpp"
#include "yoke/source.hpp"

namespace yoke::io {

/// Where a piece begins.
struct Place {
  std::string file;
  std::int64_t line = 1;
};

struct Parsed {
  Records records;
  std::int64_t lines = 0;
  /// If set, is called for one piece at a time, in order, and may still change its records.
  std::function<void(const Place&, Records&)> commit = {};
};

/// A piece that is cut off but not yet read.
struct Cut {
  /// Runs in parallel with others. It may throw LineError.
  std::function<Parsed()> parse;
  bool ends_part = true;
};

/// One part of an input, with its reader standing at the data.
struct Part {
  /// Cuts off a piece of about so many bytes.
  std::function<Cut(std::size_t)> cut;
  /// The lines above the data.
  std::int64_t lines_skipped = 0;
};

/// One pass over an input in some format.
class Pass {
 public:
  Pass() = default;
  Pass(const Pass&) = delete;
  Pass& operator=(const Pass&) = delete;
  virtual ~Pass() = default;

  /// Called for each part in turn, while pieces of earlier ones may still be parsed and committed. `source` lives
  /// until its last cut. It may throw LineError.
  virtual Part begin(ByteSource& source) = 0;
  /// Called after the last commit.
  virtual void end() {}
};

std::unique_ptr<Stream> open_stream(const Input& input, std::unique_ptr<Pass> pass);

/// What Engine::stream needs to read `input` with a new P(arguments...) in each job.
template <class P, class... Arguments>
StreamSource::Open passes(const Input& input, const Arguments&... arguments) {
  return [=] { return open_stream(input, std::make_unique<P>(arguments...)); };
}

/// The length of the whole records at the start of a text that goes on.
using Boundary = std::function<std::size_t(std::string_view)>;
/// As `whole_records` finds it.
Boundary record_boundary(std::optional<char> separator = std::nullopt, CommentTest comments = no_comments);

/// The rest of `source` in pieces of whole records. A piece is longer than asked for only where one record is.
Part text_part(ByteSource& source, Boundary boundary, std::function<Parsed(const Bytes&)> parse,
               std::int64_t lines_skipped = 0);

/// The rows in `rows`, whose views all point into `pool`.
Records records_of(std::shared_ptr<const void> rows, std::int64_t count, const Bytes& pool = {});

void skip_byte_order_mark(ByteSource& source);

/// Skips a byte order mark, and returns the first whole lines of `source` without consuming them: enough to tell the
/// format by. Valid until `source` is used again. Throws InputError if they are not text.
std::string_view sample_text(ByteSource& source);

LineError record_too_long();

}  // namespace yoke::io
