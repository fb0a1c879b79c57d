#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace yoke::cli {

using Arguments = std::span<const char* const>;

struct Flag {
  /// "seed", or "o,output" with a short form.
  std::string names;
  /// What its value is called in the help; empty for a switch. "a|b" allows only those words.
  std::string value;
  std::string help;
  std::string fallback = {};
};

struct FlagGroup {
  std::string title;
  std::vector<Flag> flags;
};

/// Thrown once --help has been answered.
struct HelpShown {};

/// A command's arguments, by their long names. Whatever is wrong with them throws UsageError.
class Flags {
 public:
  /// `arguments` starts with the command's last word.
  Flags(const std::string& usage, const std::string& summary, const std::vector<FlagGroup>& groups,
        Arguments arguments);

  /// Whether it was given, or has a fallback.
  bool has(const std::string& name) const { return values_.contains(name); }
  /// These need `has(name)`.
  const std::string& text(const std::string& name) const;
  double number(const std::string& name) const;
  std::int64_t integer(const std::string& name, std::int64_t least, std::int64_t most) const;
  int count(const std::string& name, int least) const;
  /// Such as 512M or 1.5GiB, in powers of 1024.
  std::int64_t bytes(const std::string& name) const;
  std::string text_or_empty(const std::string& name) const { return has(name) ? text(name) : ""; }
  /// Comma-separated; none if it was not given.
  std::vector<std::string> list(const std::string& name) const;

  /// The arguments that belong to no flag.
  const std::vector<std::string>& operands() const { return operands_; }

 private:
  std::map<std::string, std::string> values_;
  std::vector<std::string> operands_;
};

}  // namespace yoke::cli
