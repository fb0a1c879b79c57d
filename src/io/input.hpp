#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "io/byte_source.hpp"

namespace yoke::io {

/// The size of the pieces of inputs that are listed from now on. No result depends on it, which tests show by lowering
/// it as far as 1.
extern std::atomic<std::size_t> piece_bytes;

/// The files of one input, in reading order. Copies share the state of its pipes.
class Input {
 public:
  /// Replaces each folder by the parts in it and below it, sorted by name, with numbers in names sorted by value.
  /// Names that begin with "." or "_", or end in ".crc", are no parts. Throws InputError if a path leads nowhere.
  explicit Input(const std::vector<std::string>& paths);

  /// At least one.
  std::size_t parts() const { return files_.size(); }
  /// Their size as stored; 0 if one of them is a pipe.
  std::int64_t bytes() const { return bytes_; }
  std::size_t piece_bytes() const { return piece_bytes_; }
  /// How messages refer to the whole input.
  const std::string& name() const { return name_; }

  /// A part to peek at. What a pipe yields is kept for whichever Input opens it.
  std::shared_ptr<ByteSource> inspect(std::size_t part) const;
  /// The first part that is not empty, or else the last, on the same terms.
  std::shared_ptr<ByteSource> inspect() const;
  /// A part to read. Throws UsageError for a pipe that was opened before.
  std::shared_ptr<ByteSource> open(std::size_t part) const;

 private:
  class Pipe;
  struct File {
    std::string path;
    std::shared_ptr<Pipe> pipe;
  };

  std::vector<File> files_;
  std::string name_;
  std::int64_t bytes_ = 0;
  std::size_t piece_bytes_ = io::piece_bytes;
};

}  // namespace yoke::io
