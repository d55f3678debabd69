#pragma once

// The pair sweep on the GPU. A lane keeps several rows (x) in registers and reads columns (y) from
// shared memory at a rotating index. Only the column sums are shuffled, following their column.

#include "kernels/common/tiles.hpp"

namespace saddlefield::kernels {

template <class G, int kSides>
class Sweep {
  using X = typename G::X;
  using Y = typename G::Y;
  using T = typename G::Pair;

  static constexpr int kRows = G::kRowsPerLane;
  /// Columns with more features than this are read from global memory instead.
  static constexpr bool kStaged = Y::kFeatures * sizeof(T) <= 128;
  /// Row sums move from T to double after this many columns.
  static constexpr int kColumnsPerFlush = 512;

 public:
  using Stage = T[kStaged ? Y::kFeatures : 1][kLanes];

  SF_DEVICE Sweep(const Replica& replica, const Task& task, const Tile& tile, Stage& stage)
      : code_(replica.pair_code), x_(replica, task, tile), y_(replica, task, tile), stage_(stage) {}

  SF_DEVICE void run(const Tile& tile) {
    for (Index row = tile.begin[0]; row < tile.end[0]; row += kRows * kLanes) {
      const int rows = static_cast<int>(smaller(Index{kRows} * kLanes, tile.end[0] - row));
      load_rows(row, rows);
      for (Index column = tile.begin[1]; column < tile.end[1]; column += kLanes) {
        const int columns = static_cast<int>(smaller(Index{kLanes}, tile.end[1] - column));
        if (rows == kRows * kLanes && columns == kLanes) {
          sweep_columns<false>(rows, column, columns);
        } else {
          sweep_columns<true>(rows, column, columns);
        }
        const Index next = column + kLanes;
        if (next % kColumnsPerFlush == 0 || next >= tile.end[1]) flush_rows(row, rows);
      }
    }
  }

 private:
  /// Unrolls a loop that indexes registers. Past the register file, arrays are in local memory
  /// anyway and the loop is kept.
  template <int kCount, class Body>
  SF_DEVICE static void loop(Body body) {
    if constexpr (X::kFeatures + Y::kFeatures <= 96) {
      SF_UNROLL for (int k = 0; k < kCount; ++k) body(k);
    } else {
      for (int k = 0; k < kCount; ++k) body(k);
    }
  }

  struct Port {
    const Code& code;
    const T* row;
    const T* column;
    T* slopes;

    [[nodiscard]] SF_DEVICE T x(int k) const { return row[k]; }
    [[nodiscard]] SF_DEVICE T y(int k) const { return column[k]; }
    SF_DEVICE void put(int channel, T value) const { slopes[channel] = value; }

    [[nodiscard]] SF_DEVICE T local(int q) const {
      const Form& form = G::form(q);
      T sum = -0.0F;
      SF_UNROLL for (int k = 0; k < form.width; ++k) {
        sum = add_to_form(form, k, code, row[form.first[0] + k], column[form.first[1] + k], sum);
      }
      return sum;
    }
  };

  // Rows and columns past the end repeat the last one, and their slopes are replaced by zero.
  SF_DEVICE void load_rows(Index row, int rows) {
    SF_UNROLL for (int r = 0; r < kRows; ++r) {
      const Index at = row + smaller(r * kLanes + team_rank(), rows - 1);
      loop<X::kFeatures>(
          [&](int k) { rows_[r][k] = k == X::kUnit ? 1 : x_.features[k * x_.stride + at]; });
      loop<X::kSums>([&](int k) { row_sums_[r][k] = 0; });
    }
  }

  SF_DEVICE void flush_rows(Index row, int rows) {
    SF_UNROLL for (int r = 0; (kSides & kSideX) != 0 && r < kRows; ++r) {
      const int offset = r * kLanes + team_rank();
      loop<X::kSums>([&](int k) {
        if (offset < rows) x_.sums[k * x_.stride + row + offset] += row_sums_[r][k];
        row_sums_[r][k] = 0;
      });
    }
  }

  template <class P>
  SF_DEVICE static void add(const T* slopes, const T* opponent, T* sums) {
    loop<P::kTallies>([&](int t) {
      const Tally& tally = P::tally(t);
      SF_UNROLL for (int k = 0; k < tally.width; ++k) {
        sums[tally.first_sum + k] += slopes[tally.channel] * opponent[tally.first_feature + k];
      }
    });
  }

  template <bool kRagged>
  SF_DEVICE void sweep_columns(int rows, Index column, int columns) {
    const int lane = team_rank();
    const auto feature = [&](int k, int offset) {
      return y_.features[k * y_.stride + column + smaller(offset, columns - 1)];
    };
    if constexpr (kStaged) {
      team_sync();
      loop<Y::kFeatures>([&](int k) { stage_[k][lane] = feature(k, lane); });
      team_sync();
    }
    T sums[room_for(Y::kSums)] = {};
#ifdef __CUDACC__
#pragma unroll 1
#endif
    for (int turn = 0; turn < kLanes; ++turn) {
      const int offset = (lane + turn) % kLanes;
      T features[Y::kFeatures];
      loop<Y::kFeatures>([&](int k) {
        features[k] = k == Y::kUnit ? 1 : kStaged ? stage_[k][offset] : feature(k, offset);
      });
      SF_UNROLL for (int r = 0; r < kRows; ++r) {
        if (kRagged && r * kLanes >= rows) continue;
        T slopes[G::kChannels];
        Port port{code_, rows_[r], features, slopes};
        G::Slopes::template run<T>(code_, port);
        if constexpr (kRagged) {
          const bool is_real = r * kLanes + lane < rows && offset < columns;
          loop<G::kChannels>([&](int c) { slopes[c] = is_real ? slopes[c] : 0; });
        }
        if constexpr ((kSides & kSideX) != 0) add<X>(slopes, features, row_sums_[r]);
        if constexpr ((kSides & kSideY) != 0) add<Y>(slopes, rows_[r], sums);
      }
      if constexpr ((kSides & kSideY) != 0) {
        loop<Y::kSums>(
            [&](int k) { sums[k] = __shfl_sync(kWholeWarp, sums[k], (lane + 1) % kLanes); });
      }
    }
    if ((kSides & kSideY) != 0 && lane < columns) {
      loop<Y::kSums>([&](int k) { y_.sums[k * y_.stride + column + lane] += sums[k]; });
    }
  }

  const Code code_;
  const TileSide<X> x_;
  const TileSide<Y> y_;
  Stage& stage_;
  T rows_[kRows][X::kFeatures];
  T row_sums_[kRows][room_for(X::kSums)];
};

/// Requires whole warps, and at most kMaxWarps in a block.
template <class G, int kMaxWarps>
SF_DEVICE void sweep(const Replica& replica, const Task& task, int team) {
  if constexpr (G::kChannels > 0 && !G::kUsesProducts) {
    __shared__ typename Sweep<G, kBothSides>::Stage stages[kMaxWarps];
    if (!is_due(replica, task)) return;
    const Tile tile(replica, task, team);
    if (tile.is_empty()) return;
    with_sides<G>(task, [&]<int kSides>(Constant<kSides>) {
      Sweep<G, kSides>(replica, task, tile, stages[threadIdx.x / kLanes]).run(tile);
    });
  }
}

}  // namespace saddlefield::kernels
