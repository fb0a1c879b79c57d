#include "yoke/io/model_file.hpp"

#include <fmt/core.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <bit>
#include <climits>
#include <cstring>
#include <utility>

#include "io/byte_source.hpp"

namespace yoke {
namespace {

static_assert(std::endian::native == std::endian::little, "model files hold numbers as little-endian memory");

constexpr std::string_view magic = "YOKEMDL1";

std::uint64_t checksum(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

void append_number(std::string& bytes, std::uint64_t number) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

void append_string(std::string& bytes, std::string_view text) {
  append_number(bytes, text.size());
  bytes += text;
}

/// Takes fields off the front of a file's bytes. No size is believed beyond the bytes that are left.
class Fields {
 public:
  Fields(std::string_view bytes, std::string_view path) : rest_(bytes), path_(path) {}

  void require(bool sound) const {
    if (!sound) throw InputError(fmt::format("{} is damaged or cut short; copy or train the model again", path_));
  }

  std::uint64_t number(std::uint64_t most = UINT64_MAX) {
    std::uint64_t value = 0;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    require(value <= most);
    return value;
  }

  std::string string() { return std::string(take(number())); }

  std::vector<std::string> strings() {
    std::vector<std::string> list;
    for (auto left = number(); left > 0; --left) list.push_back(string());
    return list;
  }

  Matrix<double> matrix() {
    const auto rows = number(INT64_MAX);
    const auto columns = number(INT_MAX);
    require(columns == 0 || rows <= rest_.size() / sizeof(double) / columns);
    auto values = Matrix<double>::uninitialised(static_cast<std::int64_t>(rows), static_cast<int>(columns));
    std::ranges::copy(take(values.values().size_bytes()), reinterpret_cast<char*>(values.data()));
    return values;
  }

 private:
  std::string_view take(std::size_t size) {
    require(size <= rest_.size());
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  std::string_view rest_;
  std::string_view path_;
};

}  // namespace

ModelFile::ModelFile(std::string kind, int version) : kind_(std::move(kind)), version_(version) {}

ModelFile ModelFile::load(const std::string& path, const std::string& expected_kind, int newest_version) {
  io::ByteSource source(path);
  if (!source.peek(magic.size()).starts_with(magic)) {
    throw InputError(fmt::format("{} is not a Yoke model; give a file that --model wrote", source.name()));
  }
  const io::Bytes file = source.take(SIZE_MAX);
  const std::string_view body = file.view.substr(0, file.view.size() - sizeof(std::uint64_t));
  Fields fields(body, source.name());
  fields.require(Fields(file.view.substr(body.size()), source.name()).number() == checksum(body));
  fields.number();  // the magic

  const std::string kind = fields.string();
  ModelFile model(kind, static_cast<int>(fields.number(INT_MAX)));
  model.path_ = source.name();
  if (kind != expected_kind) {
    throw InputError(fmt::format("{} holds a {} model, not a {} model", model.path_, kind, expected_kind));
  }
  if (model.version_ > newest_version) {
    throw InputError(fmt::format("{} is a version {} model, and this Yoke reads up to version {}; use a newer Yoke",
                                 model.path_, model.version_, newest_version));
  }
  for (auto left = fields.number(); left > 0; --left) {
    const std::string name = fields.string();
    model.matrices_[name] = fields.matrix();
  }
  for (auto left = fields.number(); left > 0; --left) {
    const std::string name = fields.string();
    model.strings_[name] = fields.strings();
  }
  return model;
}

void ModelFile::write(OutputFile& file) const {
  XXH3_state_t hash;
  XXH3_64bits_reset(&hash);
  const auto put = [&](std::string_view part) {
    XXH3_64bits_update(&hash, part.data(), part.size());
    file.write(part);
  };
  std::string bytes(magic);
  append_string(bytes, kind_);
  append_number(bytes, version_);
  append_number(bytes, matrices_.size());
  for (const auto& [name, matrix] : matrices_) {
    append_string(bytes, name);
    append_number(bytes, matrix.rows());
    append_number(bytes, matrix.columns());
    put(std::exchange(bytes, {}));
    put({reinterpret_cast<const char*>(matrix.data()), matrix.values().size_bytes()});
  }
  append_number(bytes, strings_.size());
  for (const auto& [name, list] : strings_) {
    append_string(bytes, name);
    append_number(bytes, list.size());
    for (const std::string& text : list) append_string(bytes, text);
  }
  put(std::exchange(bytes, {}));
  append_number(bytes, XXH3_64bits_digest(&hash));
  file.write(bytes);
}

void ModelFile::put(const std::string& name, Matrix<double> matrix) { matrices_[name] = std::move(matrix); }

void ModelFile::put(const std::string& name, const std::vector<std::string>& strings) { strings_[name] = strings; }

template <class T>
const T& ModelFile::section(const std::map<std::string, T>& sections, const std::string& name) const {
  const auto found = sections.find(name);
  if (found == sections.end()) throw InputError(fmt::format("{} has no section '{}'; train it again", path_, name));
  return found->second;
}

const Matrix<double>& ModelFile::matrix(const std::string& name) const { return section(matrices_, name); }

const std::vector<std::string>& ModelFile::strings(const std::string& name) const { return section(strings_, name); }

}  // namespace yoke
