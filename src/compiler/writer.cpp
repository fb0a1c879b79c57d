#include "compiler/writer.hpp"

#include <fmt/format.h>

#include <set>
#include <utility>

namespace yoke::ir {
namespace {

using fmt::format;

/// An arm with at most this many harmless operations runs for all lanes without first asking whether any takes it.
constexpr int speculation_limit = 24;

/// Drops the parentheses around a whole expression.
std::string bare(const std::string& text) {
  int depth = 0;
  for (std::size_t i = 0; i + 1 < text.size(); ++i) {
    depth += static_cast<int>(text[i] == '(') - static_cast<int>(text[i] == ')');
    if (depth == 0) return text;
  }
  return text.size() > 2 ? text.substr(1, text.size() - 2) : text;
}

class Writer {
 public:
  Writer(const Function& function, const std::vector<Buffer>& buffers, Style style)
      : function_(function),
        lanes_(style.lanes),
        unrolled_trips_(style.unrolled_trips),
        code_(function, buffers, lanes_),
        analysis_(code_.analysis()),
        declared_(function.registers.size()) {
    for (const auto& [buffer, type] : std::set(code_.transposed().begin(), code_.transposed().end())) {
      transpose(buffer, type, buffers[buffer].row_bytes / size_of(type));
    }
    write(function.body);
  }

  WrittenBody written{};

 private:
  template <class... Args>
  void line(fmt::format_string<Args...> pattern, Args&&... args) {
    const std::string text = format(pattern, std::forward<Args>(args)...);
    if (text.starts_with('}')) --depth_;
    written.text += std::string(2 * std::size_t(depth_), ' ') + text + '\n';
    if (text.ends_with('{')) ++depth_;
  }

  /// Calls `write_one` for each packet of a varying register, or once for any other.
  template <class WriteOne>
  void for_packets(bool varying, const WriteOne& write_one) {
    if (!varying || in_one_lane_) return write_one(packet());
    for (int packet = 0; packet < lanes_.packets; ++packet) write_one(packet);
  }
  int packet() const { return in_one_lane_ ? Expressions::one_lane : 0; }

  std::string mask(int packet) const { return format("{}_{}", code_.mask, packet); }
  std::string mask_type() const { return code_.vector_type(Type::Bool); }
  std::string any(const std::string& name) const {
    std::string all = name + "_0";
    for (int packet = 1; packet < lanes_.packets; ++packet) all += format(" | {}_{}", name, packet);
    return format("any_lane({})", all);
  }
  std::string type_of(Reg reg) const {
    return analysis_.varying(reg) ? code_.vector_type(code_.type(reg)) : std::string(type_name(code_.type(reg)));
  }

  void transpose(int buffer, Type type, std::int64_t columns) {
    const std::string name = buffer_name(buffer);
    line("{} {}_lanes[{}][{}];", code_.vector_type(type), name, columns, lanes_.packets);
    line("TRANSPOSE({0}, {1}_lanes, AT({2}, {1}) + record * {3}, {3}, {4});", code_.vector_type(type), name,
         type_name(type), columns, std::min<std::int64_t>(columns, lanes_.width));
    written.private_bytes += columns * size_of(type) * lanes_.count();
  }

  void write(const Block& block) {
    int guards = 0;
    for (const Statement& s : block) {
      declare(s, block);
      write(s, block);
      if (live_.empty() || in_one_lane_ || s.op != Op::If || !may_break(s)) continue;
      // Some lanes may have left the loop.
      if (code_.mask == live_) {
        line("if (!{}) break;", any(live_));
      } else if (&s != &block.back()) {
        for_packets(true, [&](int p) { line("{} &= {}_{};", mask(p), live_, p); });
        line("if ({}) {{", any(code_.mask));
        ++guards;
      }
    }
    while (guards-- > 0) line("}}");
  }

  /// Declares the block's variables that `s` is the first to mention, unless it can declare them itself.
  void declare(const Statement& s, const Block& block) {
    for_each_register(s, [&](Reg reg) {
      if (declared_[reg] || analysis_[reg].scope != &block || code_.inlined(reg)) return;
      const Register& info = function_.registers[reg];
      if (info.is_array()) {
        const bool varying = analysis_.varying(reg);
        line("{} v{}[{}]{};", type_of(reg), reg, std::max(info.elements, 1),
             varying ? format("[{}]", lanes_.packets) : "");
        written.private_bytes += std::int64_t{info.elements} * size_of(info.type) * (varying ? lanes_.count() : 1);
      } else if (reg == s.result) {
        return;
      } else {
        for_packets(analysis_.varying(reg), [&](int p) { line("{} {} = 0;", type_of(reg), code_.variable(reg, p)); });
      }
      declared_[reg] = true;
    });
  }

  void write(const Statement& s, const Block& block) {
    const bool in_lanes = lanes_.width > 1 && !in_one_lane_;
    switch (s.op) {
      case Op::Array:
        return;
      case Op::If:
        ++branches_;
        analysis_.divergent(s) ? write_divergent_if(s) : write_if(s);
        --branches_;
        return;
      case Op::Loop:
        return write_loop(s);
      case Op::Break:
        if (in_one_lane_ || live_.empty() || code_.mask == live_) return line("break;");
        return for_packets(true, [&](int p) { line("{}_{} &= ~{};", live_, p, mask(p)); });
      case Op::Fault:
        return line("fault(control);");
      case Op::Serial:
        if (in_lanes) return each_lane(s, [&] { write(s.body); });
        line("{{");
        write(s.body);
        return line("}}");
      case Op::Store:
        return write_store(s, in_lanes);
      case Op::ArrayStore:
        return write_array_store(s, block);
      default:
        if (s.result == no_reg)
          return line("{}({}, {});", s.name, code_.value(s.operands[0], 0), code_.value(s.operands[1], 0));
        if (code_.inlined(s.result)) return;
        if (in_lanes && code_.needs_each_lane(s)) return write_gather(s, block);
        return assign(s.result, block, [&](int p) { return code_.result(s, p); });
    }
  }

  template <class Expression>
  void assign(Reg reg, const Block& block, const Expression& expression) {
    const std::string type = declared_[reg] ? "" : type_of(reg) + ' ';
    declared_[reg] = true;
    for_packets(analysis_.varying(reg), [&](int p) {
      const std::string variable = code_.variable(reg, p);
      line("{}{} = {};", type, variable, keep_inactive(reg, block, p, expression(p), variable));
    });
  }

  std::string keep_inactive(Reg reg, const Block& block, int p, const std::string& value, const std::string& old) {
    return bare(analysis_.keeps_inactive_lanes(reg, block) ? code_.blend(mask(p), value, old, code_.type(reg)) : value);
  }

  /// Runs scalar code for each active lane in turn. The varying values that `s` reads go through arrays.
  template <class Body>
  void each_lane(const Statement& s, const Body& body) {
    std::set<Reg> spilled;
    walk(s, [&](const Statement& inner) {
      for (const Reg reg : inner.operands) {
        if (analysis_.varying(reg) && !analysis_.is(reg, Op::Record) && !function_.registers[reg].is_array()) {
          spilled.insert(reg);
        }
      }
    });
    line("{{");
    for (const Reg reg : spilled) {
      line("LANE_ARRAY({}, v{}_lanes);", Expressions::lane_type(code_.type(reg)), reg);
      for_packets(true, [&](int p) {
        line("PACKET({}, v{}_lanes, {}) = {};", type_of(reg), reg, p, bare(code_.value(reg, p)));
      });
    }
    if (!code_.mask.empty()) {
      line("LANE_ARRAY(int, active);");
      for_packets(true, [&](int p) { line("PACKET({}, active, {}) = {};", mask_type(), p, mask(p)); });
    }
    if (unrolled_trips_ > 0 && s.op != Op::Serial) line("#pragma unroll");
    line("for (int lane = 0; lane < LANES; ++lane) {{");
    if (!code_.mask.empty()) line("if (!active[lane]) continue;");
    in_one_lane_ = true;
    body();
    in_one_lane_ = false;
    line("}}");
    line("}}");
  }

  static std::string as_lane(const std::string& scalar, Type type) {
    return type == Type::Bool ? "-(int)" + scalar : bare(scalar);
  }

  void write_gather(const Statement& s, const Block& block) {
    const Type type = code_.type(s.result);
    const std::string gathered = format("gathered{}", ++names_);
    line("LANE_ARRAY({}, {});", Expressions::lane_type(type), gathered);
    if (!code_.mask.empty()) {
      for_packets(true, [&](int p) { line("PACKET({}, {}, {}) = 0;", type_of(s.result), gathered, p); });
    }
    each_lane(s, [&] { line("{}[lane] = {};", gathered, as_lane(code_.result(s, packet()), type)); });
    assign(s.result, block, [&](int p) { return format("PACKET({}, {}, {})", type_of(s.result), gathered, p); });
  }

  void write_store(const Statement& s, bool in_lanes) {
    const Reg value = s.operands[0];
    auto scalar = [&] { line("{} = {};", code_.element(s, packet()), bare(code_.value(value, packet()))); };
    if (!in_lanes) return scalar();
    if (!code_.mask.empty() || !code_.contiguous(s, code_.type(value))) return each_lane(s, scalar);
    for_packets(true, [&](int p) {
      line("STORE({}, {}, {});", code_.vector_type(code_.type(value)), code_.packet_address(s, code_.type(value), p),
           code_.vector(value, p));
    });
  }

  void write_array_store(const Statement& s, const Block& block) {
    const Reg value = s.operands[0];
    if (!analysis_.varying(s.result)) {
      return line("{} = {};", code_.element(s, packet()), bare(code_.value(value, packet())));
    }
    if (code_.needs_each_lane(s)) {
      return each_lane(s, [&] {
        line("{} = {};", code_.element(s, packet()), as_lane(code_.value(value, packet()), code_.type(value)));
      });
    }
    for_packets(true, [&](int p) {
      const std::string element = format("v{}[{}][{}]", s.result, bare(code_.value(s.operands[1], p)), p);
      line("{} = {};", element, keep_inactive(s.result, block, p, code_.vector(value, p), element));
    });
  }

  void write_if(const Statement& s) {
    const std::string condition = code_.value(s.operands[0], packet());
    line("if ({}) {{", s.body.empty() ? '!' + condition : bare(condition));
    write(s.body);
    if (!s.body.empty() && !s.otherwise.empty()) line("}} else {{");
    write(s.otherwise);
    line("}}");
  }

  bool worth_speculating(const Block& arm) const {
    int operations = 0;
    walk(arm, [&](const Statement& s) {
      const bool divides = s.op == Op::Divide || s.op == Op::Remainder;
      const bool harmless = (s.op < Op::Load && s.op != Op::Call && !divides) || s.op == Op::If || s.op == Op::Break;
      operations += harmless ? static_cast<int>(s.op != Op::Constant) : speculation_limit + 1;
    });
    return operations <= speculation_limit;
  }

  void write_divergent_if(const Statement& s) {
    const int number = ++names_;
    const std::string taken = format("then{}", number);
    const std::string not_taken = format("else{}", number);
    for_packets(true, [&](int p) {
      const std::string active = code_.mask.empty() ? "" : mask(p) + " & ";
      line("{} {}_{} = {}{};", mask_type(), taken, p, active, code_.value(s.operands[0], p));
      if (!s.otherwise.empty()) line("{} {}_{} = {}~{}_{};", mask_type(), not_taken, p, active, taken, p);
    });
    auto write_arm = [&](const Block& arm, const std::string& name) {
      if (arm.empty()) return;
      const std::string outer = std::exchange(code_.mask, name);
      line("{}{{", worth_speculating(arm) ? "" : format("if ({}) ", any(name)));
      write(arm);
      line("}}");
      code_.mask = outer;
    };
    write_arm(s.body, taken);
    write_arm(s.otherwise, not_taken);
  }

  void write_unrolling(const Statement& loop) {
    if (!analysis_.is(loop.operands[0], Op::Constant) || !analysis_.is(loop.operands[1], Op::Constant)) return;
    auto bound = [&](int i) { return static_cast<std::uint32_t>(analysis_[loop.operands[i]].definition->immediate); };
    auto holds = [&](Op op) { return contains(loop.body, [&](const Statement& s) { return s.op == op; }); };
    const std::int64_t trips = bound(1) - bound(0);
    // LLVM 15 can move a load across the stores of a loop of exactly two trips.
    if (trips == 2) return line("#pragma unroll");
    if (trips == 0 || trips > unrolled_trips_ || holds(Op::Loop) || holds(Op::Break)) return;
    // Unrolled, a loop that runs seldom, or only once for several records, would take registers from all the rest.
    const bool is_cold = branches_ > 1 || (lanes_.width > 1 && loops_ == 0);
    const bool is_aside = is_cold && !holds(Op::ArrayLoad) && !holds(Op::ArrayStore);
    line("#pragma unroll{}", is_aside ? " 1" : "");
  }

  void write_loop(const Statement& s) {
    const Reg index = s.result;
    const bool bounded = s.operands.size() == 2;
    const bool lanes_end_apart =
        bounded && (analysis_.varying(index) || analysis_.varying(s.operands[1])) && !in_one_lane_;
    declared_[index] = true;

    const std::string outer_mask = code_.mask;
    const std::string outer_live = std::exchange(live_, analysis_.divergent(s) ? format("live{}", ++names_) : "");
    if (!live_.empty()) {
      for_packets(true,
                  [&](int p) { line("{} {}_{} = {};", mask_type(), live_, p, outer_mask.empty() ? "-1" : mask(p)); });
      code_.mask = live_;
    }

    std::vector<std::string> starts;
    std::vector<std::string> steps;
    for_packets(analysis_.varying(index), [&](int p) {
      starts.push_back(format("{} = {}", code_.variable(index, p), code_.value(s.operands[0], p)));
      steps.push_back("++" + code_.variable(index, p));
    });
    const std::string test =
        bounded && !lanes_end_apart ? format("v{} < {}", index, code_.value(s.operands[1], packet())) : "";
    if (bounded) write_unrolling(s);
    line("for ({} {}; {}; {}) {{", type_of(index), fmt::join(starts, ", "), test, fmt::join(steps, ", "));
    if (lanes_end_apart) {
      for_packets(true, [&](int p) {
        line("{} &= CONVERT({}, {} < {});", mask(p), mask_type(), code_.vector(index, p),
             code_.vector(s.operands[1], p));
      });
      line("if (!{}) break;", any(live_));
    }
    ++loops_;
    write(s.body);
    --loops_;
    line("}}");
    code_.mask = outer_mask;
    live_ = outer_live;
  }

  const Function& function_;
  Lanes lanes_;
  int unrolled_trips_;
  Expressions code_;
  const Analysis& analysis_;
  std::vector<bool> declared_;
  std::string live_;  // the mask of lanes still in the innermost loop, if that is divergent
  bool in_one_lane_ = false;
  // Around the statement that is being written.
  int branches_ = 0;
  int loops_ = 0;
  int names_ = 0;
  int depth_ = 1;
};

}  // namespace

WrittenBody write_body(const Function& function, const std::vector<Buffer>& buffers, Style style) {
  return Writer(function, buffers, style).written;
}

}  // namespace yoke::ir
