#include "io/timestamp.hpp"

#include <chrono>

#include "io/text.hpp"

namespace yoke::io {
namespace {

using std::chrono::microseconds;

class TimeScanner {
 public:
  explicit TimeScanner(std::string_view text) : text_(text) {}

  std::optional<std::int64_t> scan() {
    microseconds time = date().time_since_epoch();
    if (skip("Tt ")) {
      time += time_of_day();
      time -= offset();
    }
    return is_sound_ && text_.empty() ? std::optional(time.count()) : std::nullopt;
  }

 private:
  std::chrono::sys_days date() {
    const int year = number(4, 9999);
    const bool is_marked = skip("-/");
    const int month = number(2, 12);
    is_sound_ &= skip("-/") == is_marked;
    const std::chrono::year_month_day day = std::chrono::year(year) / month / number(2, 31);
    is_sound_ &= day.ok();
    return day;
  }

  microseconds time_of_day() {
    microseconds time = hours_and_minutes();
    if (skip(":") || at_digit()) {
      time += std::chrono::seconds(number(2, 60));
      if (skip(".,")) {
        is_sound_ &= at_digit();
        for (int unit = 100'000; at_digit(); unit /= 10) time += microseconds(unit * number(1, 9));
      }
    }
    is_sound_ &= time < std::chrono::hours(24) + std::chrono::seconds(1);
    return time;
  }

  microseconds offset() {
    skip(" ");
    if (skip("+")) return hours_and_minutes();
    if (skip("-")) return -hours_and_minutes();
    if (text_ == "Z" || text_ == "z" || text_ == "UTC") text_ = {};
    return {};
  }

  microseconds hours_and_minutes() {
    const std::chrono::hours hours(number(2, 24));
    return hours + std::chrono::minutes(skip(":") || at_digit() ? number(2, 59) : 0);
  }

  bool at_digit() const { return !text_.empty() && is_digit(text_.front()); }

  bool skip(std::string_view choices) {
    const bool found = !text_.empty() && std::ranges::find(choices, text_.front()) != choices.end();
    text_.remove_prefix(found ? 1 : 0);
    return found;
  }

  int number(int digits, int most) {
    int value = 0;
    for (; digits > 0 && at_digit(); --digits, text_.remove_prefix(1)) value = 10 * value + text_.front() - '0';
    is_sound_ &= digits == 0 && value <= most;
    return value;
  }

  std::string_view text_;
  bool is_sound_ = true;
};

}  // namespace

std::optional<std::int64_t> parse_timestamp(std::string_view text) { return TimeScanner(text).scan(); }

}  // namespace yoke::io
