#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "yoke/matrix.hpp"

namespace yoke {

/// A result that appears whole or not at all: until `commit`, an earlier file of that name is untouched, even if the
/// process is killed. The new file keeps the old one's permissions, and symbolic links are followed. Standard output,
/// devices and pipes are written straight through. Every failure throws OutputError. Not thread-safe.
class OutputFile {
 public:
  /// "" or "-" is standard output. Fails at once if the file could not be created, so open it before a long job.
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// Unbuffered: pass large pieces.
  void write(std::string_view bytes);

  /// Puts the file in place. Nothing may be written afterwards.
  void commit();

 private:
  void open_draft();
  [[noreturn]] void fail() const;

  std::string name_;    // as the user spelt it
  std::string target_;  // the file to replace; empty when writing straight through
  std::string draft_;   // the draft's name, while it has one
  int descriptor_ = -1;
};

/// Comma-separated rows, with the fewest digits that read back exactly.
void write_csv(OutputFile& file, const Matrix<float>& matrix);
void write_csv(OutputFile& file, const Matrix<double>& matrix);

/// One integer a line.
void write_lines(OutputFile& file, std::span<const int> values);

/// The start of a NumPy file, to be followed by rows x columns raw values. T is float, double or int.
template <class T>
void write_npy_header(OutputFile& file, std::int64_t rows, int columns);

template <class T>
void write_npy(OutputFile& file, const Matrix<T>& matrix) {
  write_npy_header<T>(file, matrix.rows(), matrix.columns());
  file.write({reinterpret_cast<const char*>(matrix.data()), matrix.values().size_bytes()});
}

}  // namespace yoke
