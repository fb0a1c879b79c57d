#pragma once

#include <map>
#include <string>
#include <vector>

#include "yoke/io/output.hpp"
#include "yoke/matrix.hpp"

namespace yoke {

/// A trained model as named matrices and lists of strings, stored with a checksum. `kind` names the job and `version`
/// counts that job's layouts. docs/formats.md gives the bytes.
class ModelFile {
 public:
  ModelFile(std::string kind, int version);

  /// Throws InputError if the file is damaged, of another kind, or of a version above `newest_version`.
  static ModelFile load(const std::string& path, const std::string& expected_kind, int newest_version);

  /// The caller commits `file`.
  void write(OutputFile& file) const;

  /// Adds a section, or replaces the one of that name.
  void put(const std::string& name, Matrix<double> matrix);
  void put(const std::string& name, const std::vector<std::string>& strings);

  /// These throw InputError if there is no such section.
  const Matrix<double>& matrix(const std::string& name) const;
  const std::vector<std::string>& strings(const std::string& name) const;

  int version() const { return version_; }

 private:
  template <class T>
  const T& section(const std::map<std::string, T>& sections, const std::string& name) const;

  std::string kind_;
  int version_;
  std::string path_ = "the model";
  std::map<std::string, Matrix<double>> matrices_;
  std::map<std::string, std::vector<std::string>> strings_;
};

}  // namespace yoke
