#pragma once

// Reading a table at random that is too large for the caches.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>
#include <utility>

#include "yoke/context.hpp"

namespace yoke {
namespace detail {

template <class Link>
auto index_in(const Link& link) {
  if constexpr (ir::Number<Link>) {
    return link;
  } else {
    return std::get<0>(ir::members(link));
  }
}

template <class Link, class Table>
auto gathered(const Link& link, const Table& table) {
  if constexpr (ir::Number<Link>) {
    return table[link];
  } else {
    return table[detail::index_in(link)] * std::get<1>(ir::members(link));
  }
}

/// Loads are what limits a gathered sum, so two small indices come in one.
template <class Link>
auto two_links(const Link* links) {
  if constexpr (std::is_integral_v<Link> && sizeof(Link) == 4 && std::endian::native == std::endian::little) {
    std::uint64_t both = 0;
    std::memcpy(&both, links, sizeof both);
    return std::array{both & 0xffffffff, both >> 32};
  } else {
    return std::array{links[0], links[1]};
  }
}

/// Starts to load `base[index]`, which need not exist.
template <int locality, class T>
void prefetch_at(const T* base, std::uintptr_t index) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  __builtin_prefetch(reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(base) + index * sizeof(T)), 0, locality);
  asm volatile("");  // GCC drops a loop that only prefetches
}

/// Adds in four chains, and meanwhile starts the loads that the links far ahead, in this row or later ones, will need.
/// The links themselves are used once, so they are fetched past the caches that hold the table.
template <class Sum, class Link, class T>
Sum sum_with_foresight(Row<Link> links, Row<T> table, std::span<const std::byte> pool) {
  constexpr std::size_t foresight = 160;
  constexpr std::size_t stream_ahead = 1024;
  constexpr std::size_t per_line = std::max<std::size_t>(64 / sizeof(Link), 1);
  auto in_pool = [&](const Link* link) {
    return reinterpret_cast<std::uintptr_t>(link) - reinterpret_cast<std::uintptr_t>(pool.data());
  };
  const bool sees_ahead =
      in_pool(links.begin()) < pool.size() && in_pool(links.end()) + foresight * sizeof(Link) <= pool.size();
  const Link* link = links.begin();
  const Link* ahead = sees_ahead ? link + foresight : link;
  auto foresee = [&](const auto& one) { detail::prefetch_at<3>(table.data(), detail::index_in(one)); };
  auto add_two = [&](Sum& even, Sum& odd) {
    const auto later = detail::two_links(std::exchange(ahead, ahead + 2));
    foresee(later[0]);
    foresee(later[1]);
    const auto now = detail::two_links(std::exchange(link, link + 2));
    even += detail::gathered(now[0], table);
    odd += detail::gathered(now[1], table);
  };
  std::array<Sum, 4> sums{};
  auto add_four = [&] {
    add_two(sums[0], sums[1]);
    add_two(sums[2], sums[3]);
  };

  for (int left = links.size() / 16; left > 0; --left) {
    for (std::size_t i = 0; i < 16; i += per_line) detail::prefetch_at<0>(link, stream_ahead + i);
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) add_four();
  }
  detail::prefetch_at<0>(link, stream_ahead);
  while (links.end() - link >= 4) add_four();
  while (link != links.end()) {
    foresee(*ahead++);
    sums[0] += detail::gathered(*link++, table);
  }
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

}  // namespace detail

/// A hint, which changes no result and which kernels ignore: that the functor will read `table` at the indices that
/// `indices_of(record)`, plain host code, gives for each record. They need not lie in the table. R is the type of the
/// mapped dataset's records.
template <class R, class Context, class Table, class IndicesOf>
void prefetch_for_later(const Context& ctx, const Table& table, const IndicesOf& indices_of) {
  if constexpr (Context::on_host) {
    constexpr std::int64_t foresight = 32;
    const detail::Workspace& block = ctx.workspace();
    const auto at = static_cast<std::size_t>(ctx.index() - block.first + foresight);
    if (at >= block.rows.size() / sizeof(R)) return;
    for (const auto index : indices_of(reinterpret_cast<const R*>(block.rows.data())[at])) {
      detail::prefetch_at<3>(table.data(), index);
    }
  }
}

/// The sum of `table[link]` over a row of integers, or of `table[index] * factor` over a row of such pairs or structs.
/// The order of the additions depends on the device and the row's length alone, so devices agree within rounding.
template <class Context, class Links, class Table>
auto gathered_sum([[maybe_unused]] const Context& ctx, const Links& links, const Table& table) {
  using Sum = decltype(detail::gathered(links[0], table) + detail::gathered(links[0], table));
  if constexpr (Context::on_host) {
    return detail::sum_with_foresight<Sum, typename Links::value_type, typename Table::value_type>(
        links, table, ctx.workspace().pool);
  } else {
    Sum sum = ir::Plain<Sum>{};
    for (auto link : links) sum += detail::gathered(link, table);
    return sum;
  }
}

}  // namespace yoke
