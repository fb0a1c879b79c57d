#include "runtime/check.hpp"

#include <cmath>
#include <map>
#include <numeric>

#include "base/views.hpp"
#include "yoke/detail/key_table.hpp"
#include "yoke/math.hpp"
#include "yoke/stopwatch.hpp"

namespace yoke {
namespace {

/// Enough for a step of the widest kernel, and a scalar tail.
constexpr std::int64_t sample_records = 67;

/// Floats may differ by rounding, also where a sum has cancelled: so the greatest of a member's values sets a floor.
template <class Float>
bool same_floats(const Layout& layout, const Layout::Scalar& member, const std::byte* a, const std::byte* b,
                 std::int64_t rows) {
  auto for_all = [&](const auto& test) {
    for (std::int64_t row = 0; row < rows; ++row) {
      const std::int64_t at = row * layout.bytes + member.offset;
      const auto* left = reinterpret_cast<const Float*>(a + at);
      if (!std::equal(left, left + member.count, reinterpret_cast<const Float*>(b + at), test)) return false;
    }
    return true;
  };
  double greatest = 0;
  for_all(
      [&](double x, double /*y*/) { return (greatest = std::max(greatest, std::isfinite(x) ? std::abs(x) : 0)) >= 0; });
  return for_all([&](double x, double y) {
    if (!std::isfinite(x) || !std::isfinite(y)) return x == y || (std::isnan(x) && std::isnan(y));
    return std::abs(x - y) <= 1e-3 * std::abs(x) + 1e-5 * greatest + 1e-6;
  });
}

bool same_rows(const Layout& layout, const std::byte* a, const std::byte* b, std::int64_t rows) {
  for (const Layout::View& view : layout.views) {
    for (std::int64_t at = 0; at < rows * layout.bytes; at += layout.bytes) {
      const RawView left = view_at(a + at, view);
      const RawView right = view_at(b + at, view);
      if (left.size != right.size || !same_rows(*view.element, left.data, right.data, left.size)) return false;
    }
  }
  return std::ranges::all_of(layout.scalars, [&](const Layout::Scalar& member) {
    if (member.type == ir::Type::F32) return same_floats<float>(layout, member, a, b, rows);
    if (member.type == ir::Type::F64) return same_floats<double>(layout, member, a, b, rows);
    for (std::int64_t at = member.offset; at < rows * layout.bytes; at += layout.bytes) {
      if (std::memcmp(a + at, b + at, member.count * ir::size_of(member.type)) != 0) return false;
    }
    return true;
  });
}

Records by_dense_key(const Layout& layout, const Records& pairs) {
  std::multimap<int, const std::byte*> order;
  for (std::int64_t i = 0; i < pairs.count; ++i) {
    const std::byte* pair = pairs.rows.get() + i * layout.bytes;
    order.emplace(*reinterpret_cast<const int*>(pair), pair);
  }
  RecordBuffer sorted(layout);
  for (const auto& [key, pair] : order) sorted.add_rows(pair, 1);
  return sorted.release();
}

/// Devices combine over different runs of records, so only the results can be compared.
Records keyed_results(const Keyed& keyed, const Layout& layout, const Split& split) {
  detail::KeyTable table(layout);
  for (const Records& records : split.emitted) keyed.merge(records, table);
  std::vector<std::uint32_t> order(table.rows.count());
  std::iota(order.begin(), order.end(), 0);
  RecordBuffer results(keyed.result);
  keyed.finish(table, order, results);
  return results.release();
}

/// All that a split emitted. Some devices sort by dense keys.
Records all_emitted(const Stage& stage, const Layout& layout, const Split& split) {
  if (stage.keyed) return keyed_results(*stage.keyed, layout, split);
  RecordBuffer all(layout);
  for (const Records& records : split.emitted) all.add_rows(records.rows.get(), records.count);
  return stage.emits_indexed() ? by_dense_key(layout, all.view()) : all.release();
}

bool same_output(const Stage& stage, const Split& a, const Split& b) {
  if (!stage.emitted) return same_rows(stage.slot, a.tables.get(), b.tables.get(), stage.keys);
  const Records left = all_emitted(stage, *stage.emitted, a);
  const Records right = all_emitted(stage, *stage.emitted, b);
  const Layout& layout = stage.keyed ? stage.keyed->result : *stage.emitted;
  return left.count == right.count && same_rows(layout, left.rows.get(), right.rows.get(), left.count);
}

/// The place and length of the split's longest record.
std::pair<std::int64_t, std::int64_t> longest_record(const Stage& stage, const Split& split) {
  std::pair<std::int64_t, std::int64_t> longest;
  for (std::size_t port = 0; port < stage.ports.size(); ++port) {
    const Layout& layout = stage.ports[port].layout;
    for (std::int64_t i = 0; i < split.frame.count && !layout.views.empty(); ++i) {
      const std::int64_t length = pooled_bytes(layout, split.frame.rows[port] + i * layout.bytes, 1);
      if (length > longest.second) longest = {i, length};
    }
  }
  return longest;
}

}  // namespace

Rehearsal::Rehearsal(const Stage& stage, const Split& whole, std::int64_t from, std::int64_t count,
                     std::int64_t block_records)
    : split{.frame = {whole.frame.first + from, count},
            .block_records = block_records,
            .recurs = false,
            .is_recalled = whole.is_recalled,
            .tables = allocate(divide_up(count, block_records) * stage.table_bytes())} {
  for (std::size_t port = 0; port < stage.ports.size(); ++port) {
    const std::int64_t bytes = stage.ports[port].layout.bytes;
    const bool is_read = stage.ports[port].source != nullptr;
    results.push_back(is_read ? nullptr : allocate(count * bytes));
    split.inputs.push_back(is_read ? whole.inputs[port].slice(stage.ports[port].layout, from, count) : Records{});
    split.frame.rows.push_back(is_read ? whole.frame.rows[port] + from * bytes : results.back().get());
  }
}

SampleCheck::Verdict SampleCheck::check(Mapper& mapper, const Split& split, double& launch_seconds) {
  const auto [longest_at, longest] = longest_record(stage_, split);
  const std::lock_guard lock(mutex_);
  if (sampled_ && longest <= longest_) return Verdict::Agrees;
  const auto anywhere = static_cast<std::int64_t>(random_bits(seed_, 0) % split.frame.count);
  const Verdict verdict = compare(mapper, split, longest > longest_ ? longest_at : anywhere, launch_seconds);
  if (verdict == Verdict::Agrees) {
    sampled_ = true;
    longest_ = std::max(longest_, longest);
  }
  return verdict;
}

SampleCheck::Verdict SampleCheck::compare(Mapper& mapper, const Split& split, std::int64_t from,
                                          double& launch_seconds) const {
  const std::int64_t count = std::min(sample_records, split.frame.count);
  from = std::min(from, split.frame.count - count);
  Rehearsal native(stage_, split, from, count, count);
  Rehearsal compiled(stage_, split, from, count, count);
  try {
    if (!map_on_host(stage_, native.split)) return Verdict::Recalled;
  } catch (...) {
    return Verdict::Faulted;
  }
  const Stopwatch watch;
  const Mapper::Outcome outcome = mapper.map(compiled.split);
  launch_seconds = watch.seconds();
  if (outcome.recalled) return Verdict::Recalled;
  if (outcome.faulted) return Verdict::Differs;

  bool same = same_output(stage_, native.split, compiled.split);
  for (std::size_t port = 0; port < stage_.ports.size(); ++port) {
    if (!native.results[port]) continue;
    same =
        same && same_rows(stage_.ports[port].layout, native.results[port].get(), compiled.results[port].get(), count);
  }
  return same ? Verdict::Agrees : Verdict::Differs;
}

}  // namespace yoke
