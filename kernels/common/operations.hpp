#pragma once

namespace saddlefield::kernels {

/// The kinds of node in a formula. host/formula/operations.cpp gives each function's meaning.
enum class Op : unsigned char {
  kConstant,
  kX,
  kY,
  kParameter,
  kLocal,
  kSum,
  kMultiply,
  kInverse,
  kSqrt,
  kRsqrt,
  kRsqrtOrZero,
  kExp,
  kExp2,
  kLog,
  kSin,
  kCos,
  kTan,
  kSinh,
  kCosh,
  kTanh,
  kSech2,
  kAtan,
  kErf,
  kAbs,
  kSign,
  kRelu,
  kStep,
  kSigmoid,
  kSoftplus,
  kRoundToFloat,
  kMin,
  kMax,
  kPow,
  kPowOrZero,
  kOutput,  ///< Only in programs: hands a value to the caller.
};

/// One step of a program. Its `count` operands start at `first` in the program's operand list;
/// each is a slot or, when negative, the uniform of that complement. An input's `first` is its
/// index, and an output's `target` is its index.
struct Instruction {
  Op op;
  int target;
  int first;
  int count;
};

}  // namespace saddlefield::kernels
