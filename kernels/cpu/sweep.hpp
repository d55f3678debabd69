#pragma once

// The pair sweep on the CPU. For a block of rows (x) and columns (y) it first writes the pair
// formula's outputs to a buffer that stays in cache, then multiplies that buffer by each player's
// features. Each stage fits in the vector registers, whatever the dimension.

#include "kernels/common/tiles.hpp"

namespace saddlefield::kernels {

template <class G, int kSides>
class Sweep {
  using X = typename G::X;
  using Y = typename G::Y;
  using T = typename G::Pair;
  using Vector = Native<T>;

  // Sizes measured on AMD Zen 3 with AVX2.
  static constexpr int kWidth = kNativeLanes<T>;
  /// Vectors that go through the pair formula together.
  static constexpr int kWays = 4;
  /// A form wider than this is computed beforehand, as a matrix product.
  static constexpr int kWidestInline = 4;
  static constexpr bool kManyFeatures = Y::kFeatures > 24;
  static constexpr int kRows = kManyFeatures ? 48 : 16;
  static constexpr int kBlockBytes = kManyFeatures       ? 1024
                                     : G::kChannels <= 2 ? 1024 / G::kChannels
                                                         : 256;
  /// Vectors in a row of a block, and in a row of a panel: the columns that are packed at once.
  static constexpr int kBlock = larger(kWays, kBlockBytes / kVectorBytes);
  static constexpr int kPanel =
      kBlock * larger(1, smaller(4096, 160000 / Y::kFeatures) / (kBlock * kVectorBytes));
  /// Column sums move from T to double after this many blocks of rows.
  static constexpr int kBlocksPerFlush = 16;
  /// One spare cache line between rows keeps them out of each other's cache sets.
  static constexpr int kSpare = 64 / kVectorBytes;

  using V = Pack<T, kWays>;
  using Buffer = Vector[kRows][kBlock + kSpare];

 public:
  SF_FUNCTION void run(const Replica& replica, const Task& task, const Tile& tile) {
    const TileSide<X> x(replica, task, tile);
    const TileSide<Y> y(replica, task, tile);
    constexpr Index kPanelColumns = Index{kPanel} * kWidth;
    for (Index column = tile.begin[1]; column < tile.end[1]; column += kPanelColumns) {
      const int columns = static_cast<int>(smaller(kPanelColumns, tile.end[1] - column));
      pack_columns(y, column, columns);
      int blocks = 0;
      for (Index row = tile.begin[0]; row < tile.end[0]; row += kRows) {
        const int rows = static_cast<int>(smaller(Index{kRows}, tile.end[0] - row));
        pack_rows(x, row, rows);
        for (int start = 0; start * kWidth < columns; start += kBlock) {
          sweep_block(replica.pair_code, rows, start,
                      smaller(kBlock * kWidth, columns - start * kWidth));
        }
        if constexpr ((kSides & kSideX) != 0) flush_rows(x, row, rows);
        if constexpr ((kSides & kSideY) != 0) {
          if (++blocks % kBlocksPerFlush == 0 || row + kRows >= tile.end[0])
            flush_columns(y, column, columns);
        }
      }
    }
  }

 private:
  static constexpr int round_up(int count, int unit) { return (count + unit - 1) / unit * unit; }
  static T* numbers(Vector* vectors) { return reinterpret_cast<T*>(vectors); }

  // Rows and columns past the end have zero features and zero slopes, so they add exactly nothing.
  void pack_columns(const TileSide<Y>& y, Index column, int columns) {
    for (int k = 0; k < Y::kFeatures; ++k) {
      T* packed = numbers(column_features_[k]);
      __builtin_memcpy(packed, y.features + k * y.stride + column, columns * sizeof(T));
      __builtin_memset(packed + columns, 0,
                       (round_up(columns, kWays * kWidth) - columns) * sizeof(T));
    }
  }

  void pack_rows(const TileSide<X>& x, Index row, int rows) {
    for (int k = 0; k < X::kFeatures; ++k) {
      for (int r = 0; r < kRows; ++r) {
        row_features_[r][k] = r < rows ? x.features[k * x.stride + row + r] : 0;
      }
    }
  }

  void flush_rows(const TileSide<X>& x, Index row, int rows) {
    for (int k = 0; k < X::kSums; ++k) {
      for (int r = 0; r < rows; ++r) {
        x.sums[k * x.stride + row + r] += sum_of_lanes<T>(row_sums_[r][k]);
        row_sums_[r][k] = Vector{};
      }
    }
  }

  void flush_columns(const TileSide<Y>& y, Index column, int columns) {
    for (int k = 0; k < Y::kSums; ++k) {
      for (int j = 0; j < columns; j += kWidth) {
        Pack<T, 1> sum;
        sum.part[0] = column_sums_[k][j / kWidth];
        column_sums_[k][j / kWidth] = Vector{};
        const auto wide = convert<double>(sum);
        double* place = y.sums + k * y.stride + column + j;
        store(place, wide + wide.from(place));
      }
    }
  }

  struct Port {
    Sweep& sweep;
    const Code& code;
    int row;
    int in_block;
    int in_panel;

    [[nodiscard]] SF_INLINE V x(int k) const { return V(sweep.row_features_[row][k]); }
    [[nodiscard]] SF_INLINE V y(int k) const {
      return V::from(numbers(&sweep.column_features_[k][in_panel]));
    }

    [[nodiscard]] SF_INLINE V local(int q) const {
      const Form form = G::form(q);
      if (form.width > kWidestInline) return V::from(numbers(&sweep.forms_[q][row][in_block]));
      V sum(-0.0);
      SF_UNROLL for (int k = 0; k < kWidestInline; ++k) {
        if (k < form.width)
          sum = add_to_form(form, k, code, x(form.first[0] + k), y(form.first[1] + k), sum);
      }
      return sum;
    }

    SF_INLINE void put(int channel, const V& value) const {
      store(numbers(&sweep.slopes_[channel][row][in_block]), value);
    }
  };

  SF_INLINE void sweep_block(const Code& code, int rows, int start, int columns) {
    const int vectors = round_up(columns, kWays * kWidth) / kWidth;
    const int padded_rows = round_up(rows, 4);
    for_each_item<G::kForms>([&](int q) SF_LAMBDA {
      const Form form = G::form(q);
      if (form.width > kWidestInline)
        compute_form(form, code, padded_rows, start, vectors, forms_[q]);
    });
    compute_slopes(code, rows, start, vectors);
    if (columns < vectors * kWidth || rows < padded_rows)
      clear_padding(rows, padded_rows, columns, vectors);
    if constexpr ((kSides & kSideX) != 0) {
      for_each_strip<X>([&]<int kCount>(Constant<kCount>, const Tally& strip)
                            SF_LAMBDA { add_to_rows<kCount>(strip, padded_rows, start, vectors); });
    }
    if constexpr ((kSides & kSideY) != 0) {
      for_each_strip<Y>([&]<int kCount>(Constant<kCount>, const Tally& strip)
                            SF_LAMBDA { add_to_columns<kCount>(strip, rows, start, vectors); });
    }
  }

  SF_FUNCTION void compute_slopes(const Code& shared_code, int rows, int start, int vectors) {
    const Code code = shared_code;
    for (int r = 0; r < rows; ++r) {
      for (int j = 0; j < vectors; j += kWays) {
        Port port{*this, code, r, j, start + j};
        G::Slopes::template run<V>(code, port);
      }
    }
  }

  SF_INLINE void compute_form(const Form& form, const Code& code, int rows, int start, int vectors,
                              Buffer& values) {
    constexpr int kAcross = kVectorBytes == 64 ? 4 : 2;
    using Strip = Pack<T, kAcross>;
    for (int j = 0; j < vectors; j += kAcross) {
      for (int row = 0; row < rows; row += 4) {
        Strip sums[4] = {Strip(0), Strip(0), Strip(0), Strip(0)};
        SF_PRAGMA(GCC unroll 4) for (int k = 0; k < form.width; ++k) {
          const Strip v = Strip::from(numbers(&column_features_[form.first[1] + k][start + j]));
          SF_UNROLL for (int r = 0; r < 4; ++r) {
            sums[r] = add_to_form(form, k, code, Strip(row_features_[row + r][form.first[0] + k]),
                                  v, sums[r]);
          }
        }
        SF_UNROLL for (int r = 0; r < 4; ++r) store(numbers(&values[row + r][j]), sums[r]);
      }
    }
  }

  void clear_padding(int rows, int padded_rows, int columns, int vectors) {
    for (Buffer& slopes : slopes_) {
      for (int r = 0; r < padded_rows; ++r) {
        const int kept = r < rows ? columns : 0;
        __builtin_memset(numbers(slopes[r]) + kept, 0, (vectors * kWidth - kept) * sizeof(T));
      }
    }
  }

  /// Loops over a table. A short loop is unrolled, so that only the code for its entries is kept.
  template <int kCount, class Body>
  SF_INLINE static void for_each_item(Body body) {
    if constexpr (kCount <= 4) {
      for_each_constant<kCount>([&](auto item) SF_LAMBDA { body(decltype(item)::kIs); });
    } else {
      for (int item = 0; item < kCount; ++item) body(item);
    }
  }

  /// Cuts the tallies of P into strips of nearly equal width, narrow enough for the registers.
  template <class P, class Body>
  SF_INLINE static void for_each_strip(Body body) {
    constexpr int kWidest = 6;
    for_each_item<P::kTallies>([&](int t) SF_LAMBDA {
      const Tally tally = P::tally(t);
      const int strips = (tally.width + kWidest - 1) / kWidest;
      const int narrow = tally.width / strips;
      const int wider = tally.width % strips;
      for_each_constant<kWidest>([&](auto less_one) SF_LAMBDA {
        constexpr int kCount = decltype(less_one)::kIs + 1;
        const int count = kCount == narrow ? strips - wider : kCount == narrow + 1 ? wider : 0;
        for (int strip = 0; strip < count; ++strip) {
          const int offset = strip * kCount + (kCount == narrow ? wider * (narrow + 1) : 0);
          body(Constant<kCount>{}, Tally{tally.channel, tally.first_feature + offset, kCount,
                                         tally.first_sum + offset});
        }
      });
    });
  }

  /// Rows or vectors that a strip of `count` features takes at once.
  static constexpr int depth_for(int count) { return count <= 3 || kVectorBytes == 64 ? 4 : 2; }

  template <int kCount>
  SF_FUNCTION void add_to_rows(const Tally strip, int rows, int start, int vectors) {
    constexpr int kDeep = depth_for(kCount);
    const Buffer& slopes = slopes_[strip.channel];
    const auto* features = &column_features_[strip.first_feature];
    for (int row = 0; row < rows; row += kDeep) {
      Vector sums[kDeep][kCount];
      SF_UNROLL for (int i = 0; i < kDeep * kCount; ++i) {
        sums[i / kCount][i % kCount] = row_sums_[row + i / kCount][strip.first_sum + i % kCount];
      }
      SF_PRAGMA(GCC unroll 2) for (int j = 0; j < vectors; ++j) {
        SF_UNROLL for (int k = 0; k < kCount; ++k) {
          const Vector feature = in_register(features[k][start + j]);
          SF_UNROLL for (int r = 0; r < kDeep; ++r) sums[r][k] += slopes[row + r][j] * feature;
        }
      }
      SF_UNROLL for (int i = 0; i < kDeep * kCount; ++i) {
        row_sums_[row + i / kCount][strip.first_sum + i % kCount] = sums[i / kCount][i % kCount];
      }
    }
  }

  template <int kCount>
  SF_FUNCTION void add_to_columns(const Tally strip, int rows, int start, int vectors) {
    using Strip = Pack<T, depth_for(kCount)>;
    const Buffer& slopes = slopes_[strip.channel];
    for (int j = 0; j < vectors; j += depth_for(kCount)) {
      Strip sums[kCount];
      SF_UNROLL for (int k = 0; k < kCount; ++k) {
        sums[k] = Strip::from(numbers(&column_sums_[strip.first_sum + k][start + j]));
      }
      SF_PRAGMA(GCC unroll 2) for (int r = 0; r < rows; ++r) {
        const Strip slope = Strip::from(reinterpret_cast<const T*>(&slopes[r][j]));
        SF_UNROLL for (int k = 0; k < kCount; ++k) {
          sums[k] = slope * Strip(row_features_[r][strip.first_feature + k]) + sums[k];
        }
      }
      SF_UNROLL for (int k = 0; k < kCount; ++k) {
        store(numbers(&column_sums_[strip.first_sum + k][start + j]), sums[k]);
      }
    }
  }

  // Sums are zero between tiles, as they are when a thread starts.
  Buffer slopes_[G::kChannels];
  Buffer forms_[room_for(G::kForms)];
  Vector column_features_[Y::kFeatures][kPanel + kSpare];
  Vector column_sums_[room_for(Y::kSums)][kPanel + kSpare];
  Vector row_sums_[kRows][room_for(X::kSums)];
  T row_features_[kRows][X::kFeatures];
};

template <class G>
SF_INLINE void sweep(const Replica& replica, const Task& task, int team) {
  if (!is_due(replica, task)) return;
  const Tile tile(replica, task, team);
  if (tile.is_empty()) return;
  with_sides<G>(task, [&]<int kSides>(Constant<kSides>) {
    SF_WORKSPACE Sweep<G, kSides> workspace;
    workspace.run(replica, task, tile);
  });
}

}  // namespace saddlefield::kernels
