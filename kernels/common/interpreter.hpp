#pragma once

#include "kernels/common/functions.hpp"

namespace saddlefield::kernels {

/// Applies a function of the language. Only those with a bit in kUsed are compiled.
template <Wide kUsed, class V>
SF_DEVICE void apply(Op op, const V& u, const V& v, V& result) {
#define SF_CASE(name, value)                                                      \
  case Op::name:                                                                  \
    if constexpr ((kUsed >> static_cast<int>(Op::name) & 1) != 0) result = value; \
    break
  switch (op) {
    SF_CASE(kInverse, inverse(u));
    SF_CASE(kSqrt, sqrt(u));
    SF_CASE(kRsqrt, rsqrt(u));
    SF_CASE(kRsqrtOrZero, rsqrt_or_zero(u));
    SF_CASE(kExp, exp(u));
    SF_CASE(kExp2, exp2(u));
    SF_CASE(kLog, log(u));
    SF_CASE(kSin, sin(u));
    SF_CASE(kCos, cos(u));
    SF_CASE(kTan, tan(u));
    SF_CASE(kSinh, sinh(u));
    SF_CASE(kCosh, cosh(u));
    SF_CASE(kTanh, tanh(u));
    SF_CASE(kSech2, sech2(u));
    SF_CASE(kAtan, atan(u));
    SF_CASE(kErf, erf(u));
    SF_CASE(kAbs, abs(u));
    SF_CASE(kSign, sign(u));
    SF_CASE(kRelu, relu(u));
    SF_CASE(kStep, step(u));
    SF_CASE(kSigmoid, sigmoid(u));
    SF_CASE(kSoftplus, softplus(u));
    SF_CASE(kRoundToFloat, round_to_float(u));
    SF_CASE(kMin, min(u, v));
    SF_CASE(kMax, max(u, v));
    SF_CASE(kPow, pow(u, v));
    SF_CASE(kPowOrZero, pow_or_zero(u, v));
    default:
      result = u * v;
  }
#undef SF_CASE
}

/// Stands in for straight-line code where that would take too long to compile. Each instruction
/// acts on a whole V, so that decoding it is a small part of the work.
///
/// Like straight-line code, it takes inputs from `port.x(k)`, `port.y(k)` and `port.local(k)`, and
/// gives output k to `port.put(k, value)`.
template <int kSlots, Wide kUsed>
struct Interpreted {
  template <class V, class Port>
  SF_DEVICE static void run(const Code& code, Port& port) {
    SF_WORKSPACE V workspace[room_for(kSlots)];
    V* slots = pinned(workspace);
    const auto fetch = [&](int location) SF_LAMBDA {
      return location < 0 ? V(code.uniforms[~location]) : slots[location];
    };
    for (int at = 0; at < code.length; ++at) {
      const Instruction next = code.instructions[at];
      const int* operands = code.operands + next.first;
      if (next.op == Op::kSum) {
        slots[next.target] = sum(code.uniforms, operands, next.count, slots);
      } else if (next.op == Op::kMultiply && operands[0] >= 0 && operands[1] >= 0) {
        slots[next.target] = slots[operands[0]] * slots[operands[1]];
      } else if (next.op == Op::kOutput) {
        port.put(next.target, fetch(operands[0]));
      } else if (next.op == Op::kLocal) {
        slots[next.target] = port.local(next.first);
      } else if (next.count == 0) {
        slots[next.target] = next.op == Op::kX ? port.x(next.first) : port.y(next.first);
      } else if (operands[0] >= 0 && operands[next.count - 1] >= 0) {
        call(next.op, slots[operands[0]], slots[operands[next.count - 1]], slots[next.target]);
      } else {
        call(next.op, fetch(operands[0]), fetch(operands[1]), slots[next.target]);
      }
    }
  }

 private:
  /// Operands come as a scale and a slot. Only the first term can be a scale alone.
  template <class V>
  SF_DEVICE static V sum(const double* uniforms, const int* operands, int count, const V* slots) {
    const auto term = [&](int k)
                          SF_LAMBDA { return V(uniforms[~operands[k]]) * slots[operands[k + 1]]; };
    V total = operands[1] < 0 ? V(uniforms[~operands[0]]) : term(0);
    int k = 2;
    // Separate chains hide each other's latency.
    if (count >= 18) {
      V others[3] = {V(0), V(0), V(0)};
      for (; k + 8 <= count; k += 8) {
        total = term(k) + total;
        others[0] = term(k + 2) + others[0];
        others[1] = term(k + 4) + others[1];
        others[2] = term(k + 6) + others[2];
      }
      total = (total + others[0]) + (others[1] + others[2]);
    }
    for (; k < count; k += 2) total = term(k) + total;
    return total;
  }

  template <class V>
  SF_FUNCTION static void call(Op op, const V& u, const V& v, V& result) {
    apply<kUsed>(op, u, v, result);
  }
};

}  // namespace saddlefield::kernels
