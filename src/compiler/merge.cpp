#include "compiler/merge.hpp"

#include <boost/unordered/unordered_flat_map.hpp>
#include <utility>

namespace yoke::ir {
namespace {

/// Builds a one-to-one renaming between the variables that two blocks declare, as their statements are compared.
class Renaming {
 public:
  Renaming(const Function& function, const Block& left, const Block& right) : registers_(function.registers) {
    collect(left, to_right_);
    collect(right, to_left_);
  }

  /// Compares two statements. A failed comparison leaves the renaming as it was.
  bool try_match(const Statement& left, const Statement& right) {
    paired_.clear();
    if (same(left, right)) return true;
    for (const auto& [a, b] : paired_) to_right_[a] = to_left_[b] = no_reg;
    return false;
  }

  bool same(const Block& left, const Block& right) {
    return std::ranges::equal(left, right, [&](const Statement& a, const Statement& b) { return same(a, b); });
  }

  /// Gives a part of the right block the left one's names.
  void apply(Block& right) {
    boost::unordered::erase_if(to_left_, [](const auto& entry) { return entry.second == no_reg; });
    rename(right, to_left_);
  }

 private:
  using Names = boost::unordered_flat_map<Reg, Reg>;

  static void collect(const Block& block, Names& names) {
    walk(block, [&](const Statement& s) {
      if (s.declares) names.emplace(s.result, no_reg);
    });
  }

  bool same(Reg left, Reg right) {
    const auto a = to_right_.find(left);
    const auto b = to_left_.find(right);
    if (a == to_right_.end() || b == to_left_.end()) return left == right;
    if (a->second == no_reg && b->second == no_reg && registers_[left] == registers_[right]) {
      a->second = right;
      b->second = left;
      paired_.emplace_back(left, right);
    }
    return a->second == right;
  }

  bool same(const Statement& a, const Statement& b) {
    return a.op == b.op && a.declares == b.declares && a.immediate == b.immediate && a.offset == b.offset &&
           a.name == b.name && same(a.result, b.result) &&
           std::ranges::equal(a.operands, b.operands, [&](Reg x, Reg y) { return same(x, y); }) &&
           same(a.body, b.body) && same(a.otherwise, b.otherwise);
  }

  const std::vector<Register>& registers_;
  Names to_right_;
  Names to_left_;
  std::vector<std::pair<Reg, Reg>> paired_;
};

Block take_common_ending(const Function& function, Block& yes, Block& no) {
  Renaming names(function, yes, no);
  Block ending;
  while (!yes.empty() && !no.empty() && names.try_match(yes.back(), no.back())) {
    ending.push_back(std::move(yes.back()));
    yes.pop_back();
    no.pop_back();
  }
  names.apply(no);
  std::ranges::reverse(ending);
  return ending;
}

Statement make_if(Reg condition, Block yes, Block no) {
  return {.op = Op::If, .operands = {condition}, .body = std::move(yes), .otherwise = std::move(no)};
}

/// `if (a && b) x; else y;` reaches y by two paths, which would give a kernel two copies of it to run in turn.
/// Where `arm` ends in a branch with a side equal to `other`, this returns `flag = a && b; if (flag) x; else y;`.
Block join_short_circuit(Function& function, Reg condition, bool arm_is_yes, Block& arm, const Block& other) {
  if (arm.empty() || arm.back().op != Op::If || other.empty()) return {};
  Statement& inner = arm.back();
  const bool body_repeats = equivalent(function, inner.body, other);
  if (!body_repeats && !equivalent(function, inner.otherwise, other)) return {};

  const Reg flag = function.add({.type = Type::Bool, .flag = true});
  Block distinct = std::exchange(body_repeats ? inner.otherwise : inner.body,
                                 Block{{.op = Op::Constant, .result = flag, .immediate = 1}});
  Block repeated = std::exchange(body_repeats ? inner.body : inner.otherwise, {});
  Block code{declare_constant(flag, 0)};
  code.push_back(arm_is_yes ? make_if(condition, std::move(arm), {}) : make_if(condition, {}, std::move(arm)));
  code.push_back(make_if(flag, std::move(distinct), std::move(repeated)));
  return code;
}

Block branch(Function& function, Reg condition, Block yes, Block no) {
  if (must_break(yes) || must_break(no)) {
    // The side that goes on is left outside the branch, where it can meet the same code from other paths.
    Block rest = std::exchange(must_break(yes) ? no : yes, {});
    rest.insert(rest.begin(), make_if(condition, std::move(yes), std::move(no)));
    return rest;
  }
  if (Block code = join_short_circuit(function, condition, true, yes, no); !code.empty()) return code;
  if (Block code = join_short_circuit(function, condition, false, no, yes); !code.empty()) return code;
  Block code;
  code.push_back(make_if(condition, std::move(yes), std::move(no)));
  return code;
}

}  // namespace

bool equivalent(const Function& function, const Block& a, const Block& b) {
  return a.size() == b.size() && Renaming(function, a, b).same(a, b);
}

Block merge_paths(Function& function, Reg condition, Block yes, Block no) {
  Block ending = take_common_ending(function, yes, no);
  Block code = branch(function, condition, std::move(yes), std::move(no));
  append(code, std::move(ending));
  return code;
}

}  // namespace yoke::ir
