#pragma once

// The OpenCL C text of single IR operations, for one record or for a packet of lanes.

#include <string>

#include "compiler/analysis.hpp"

namespace yoke::ir {

std::string_view type_name(Type type);
std::string buffer_name(int buffer);

/// How many records a function handles at once: `packets` vectors of `width` lanes. A width of 1 is scalar code.
struct Lanes {
  int width = 1;
  int packets = 1;

  int count() const { return width * packets; }
};

class Expressions {
 public:
  /// In place of a packet number: the one record `lane`, whose varying values have been spilled to arrays.
  static constexpr int one_lane = -1;

  Expressions(const Function& function, const std::vector<Buffer>& buffers, Lanes lanes);

  const Analysis& analysis() const { return analysis_; }
  Type type(Reg reg) const { return function_.registers[reg].type; }
  /// The type of each lane of a vector. A bool is a mask: an int with all bits set or none.
  static std::string_view lane_type(Type type) { return type_name(type == Type::Bool ? Type::I32 : type); }
  std::string vector_type(Type type) const { return std::string(lane_type(type)) + std::to_string(lanes_.width); }

  /// Whether `reg` needs no variable, because its expression stands where it is used.
  bool inlined(Reg reg) const { return inlined_[reg]; }
  /// Whether the lanes reach unrelated addresses, so that the statement has no vector form.
  bool needs_each_lane(const Statement& s) const;
  /// The dense rows that are transposed into lanes before the code runs, by buffer.
  const boost::unordered_flat_map<int, Type>& transposed() const { return transposed_; }

  std::string variable(Reg reg, int packet) const;
  /// The value of `reg`: a vector if it varies, else a scalar.
  std::string value(Reg reg, int packet) const;
  std::string vector(Reg reg, int packet) const;
  /// What `s` computes, as a vector if its result varies and `packet` is one.
  std::string result(const Statement& s, int packet) const;
  /// The memory or array element that `s` loads or stores, in scalar code.
  std::string element(const Statement& s, int packet) const;
  std::string blend(const std::string& mask, const std::string& yes, const std::string& no, Type type) const;
  /// The address of a packet's first lane in a buffer with a row per record.
  std::string packet_address(const Statement& s, Type type, int packet) const;
  bool contiguous(const Statement& s, Type type) const;

  /// The name of the mask of active lanes, less its packet number; empty while all are active.
  std::string mask;

 private:
  void choose_inlined(const Block& block);
  void choose_transposed();
  bool any_varying(const Statement& s) const;
  std::string splat(const std::string& scalar, Type type) const;
  std::string scalar_result(const Statement& s, int packet) const;
  std::string vector_result(const Statement& s, int packet) const;
  std::string vector_load(const Statement& s, int packet) const;
  std::string column(const Statement& s, int packet) const;
  std::int64_t stride(const Statement& s) const;
  std::string address(const Statement& s, Type type, const std::string& row) const;

  const Function& function_;
  const std::vector<Buffer>& buffers_;
  Lanes lanes_;
  Analysis analysis_;
  std::vector<bool> inlined_;
  boost::unordered_flat_map<int, Type> transposed_;
};

}  // namespace yoke::ir
