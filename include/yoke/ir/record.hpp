#pragma once

// The calls through which traced values write the IR. Each acts on the trace that is running on this thread.

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <type_traits>

namespace yoke::ir {

enum class Type : std::uint8_t { Bool, I8, U8, I16, U16, I32, U32, I64, U64, F32, F64 };

inline int size_of(Type type) {
  constexpr int sizes[] = {1, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8};
  return sizes[static_cast<int>(type)];
}

/// Operands of arithmetic share one type of at least 32 bits: the tracer spells out every conversion that C++ implies.
enum class Op : std::uint8_t {
  Constant,  // bits in `immediate`
  Copy,
  Convert,
  Reinterpret,  // the same bits as another type of their size
  Negate,
  Not,
  Complement,
  Add,
  Subtract,
  Multiply,
  Divide,
  Remainder,
  And,
  Or,
  Xor,
  ShiftLeft,
  ShiftRight,
  Less,
  LessEqual,
  Equal,
  NotEqual,
  Select,      // condition, if true, if false
  Call,        // the OpenCL built-in `name`
  Record,      // the record's number within its split; the key, when a slot is cleared or merged
  First,       // the number of the split's first record
  Rows,        // of buffer `immediate`
  Load,        // row[, column] of buffer `immediate`, `offset` bytes further on
  Store,       // value, row[, column]; addressed as Load is
  Array,       // declares a local array of `immediate` elements
  ArrayLoad,   // array, index
  ArrayStore,  // value, index; its result is the array
  Fault,       // the record is in error: the split is rerun on the host, which can say why
  If,          // condition
  Loop,        // begin[, end]; its result is the index
  Break,
  Serial,  // runs its body for one record at a time, whatever the lane count
};

template <class T>
concept Scalar = (std::is_arithmetic_v<T> || std::is_enum_v<T>)&&sizeof(T) <= 8;

template <Scalar T>
constexpr Type type_of() {
  if constexpr (std::is_enum_v<T>) {
    return type_of<std::underlying_type_t<T>>();
  } else if constexpr (std::is_same_v<T, bool>) {
    return Type::Bool;
  } else if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == 4 ? Type::F32 : Type::F64;
  } else {
    constexpr Type signed_types[] = {Type::I8, Type::I16, Type::I32, Type::I32, Type::I64};
    return static_cast<Type>(static_cast<int>(signed_types[sizeof(T) / 2]) + (std::is_unsigned_v<T> ? 1 : 0));
  }
}

/// A register, stamped with the replay that made it so that a value which outlives its trace is noticed.
struct Handle {
  int reg = -1;
  std::uint32_t replay = 0;
};

struct Attributes {
  std::int64_t immediate = 0;
  std::int64_t offset = 0;
  const char* name = nullptr;
};

/// Records an operation whose result is a new variable.
Handle define(Op op, Type type, std::initializer_list<Handle> operands = {}, const Attributes& attributes = {});
/// Records an operation that changes `target`.
void assign(Op op, Handle target, std::initializer_list<Handle> operands);
/// Records an operation without a result.
void effect(Op op, std::initializer_list<Handle> operands = {}, const Attributes& attributes = {});

/// Which way this replay goes at a branch.
bool fork(Handle condition);

/// Opens a loop over [begin, end), or from `begin` for ever, and returns its index.
Handle open_loop(Type type, std::initializer_list<Handle> bounds);
bool loop_continues();
void next_iteration();
void close_loop() noexcept;

enum class Arm : std::uint8_t { Then, Otherwise, Neither };

/// Opens an If or Serial whose arms are closures, so that their paths are known to meet again. Run the arm returned.
Arm open_region(Op op, std::initializer_list<Handle> operands);
void close_region();

/// Makes memory that outlives the job readable by the kernel, and returns its buffer number.
int share(std::span<const std::byte> bytes, std::int64_t row_bytes, std::int64_t rows);
/// The same for memory that may not outlive the call.
int share_copy(std::span<const std::byte> bytes, std::int64_t row_bytes);

}  // namespace yoke::ir
