#pragma once

#include "kernels/common/team.hpp"

namespace saddlefield::kernels {

/// Up to kCapacity sums over one team's particles. Sum k ends at `destination[k * stride]`.
template <int kCapacity>
class Totals {
 public:
  static constexpr bool kHeld = holds_totals(kCapacity);
  using Storage = Total[kHeld ? room_for(kCapacity) : 1];

  SF_DEVICE Totals(Storage& storage, int count, double* destination, int stride)
      : held_(storage), count_(count), destination_(destination), stride_(stride) {
    for (int k = 0; k < count; ++k) {
      if constexpr (kHeld) {
        held_[k].clear();
      } else if (team_rank() == 0) {
        place(k) = 0;
      }
    }
  }

  template <class V>
  SF_DEVICE void add(int k, const V& value, const V& weight) {
    if constexpr (kHeld) {
      held_[k].add(value, weight);
    } else {
      held_[0].clear();
      held_[0].add(value, weight);
      const double sum = held_[0].value();
      if (team_rank() == 0) place(k) += sum;
    }
  }

  SF_DEVICE void finish() {
    for (int k = 0; kHeld && k < count_; ++k) {
      const double sum = held_[k].value();
      if (team_rank() == 0) place(k) = sum;
    }
  }

 private:
  [[nodiscard]] SF_DEVICE double& place(int k) const { return destination_[Index{k} * stride_]; }

  Total* held_;
  int count_;
  double* destination_;
  int stride_;
};

}  // namespace saddlefield::kernels
