#pragma once

// The pair sweep on the CPU, over blocks of rows (x) and columns (y). Plain sums, and all those of
// a player with few, take the pair formula's outputs straight from registers. For the others, the
// outputs go to a buffer that stays in cache, which is then multiplied by the opponent's features.
// A few wide forms go to wide_sweep.hpp instead.

#include "kernels/cpu/blocks.hpp"

namespace saddlefield::kernels {

/// Whether a tally of player P takes the pair formula's output straight from registers.
template <class P, class Opponent>
constexpr bool is_fused(const Tally& tally) {
  constexpr int kMostInRegisters = kVectorBytes == 64 ? 3 : 1;
  return P::kSums <= kMostInRegisters ||
         (P::kTallies <= 8 && tally.width == 1 && tally.first_feature == Opponent::kUnit);
}

/// The fused sums of player P, each as a tally of its own, and the channels of its other sums.
template <class P, class Opponent, int kChannels>
struct Fusion {
  int count = 0;
  Tally sums[8] = {};
  bool buffers[kChannels] = {};

  constexpr explicit Fusion(int sides) {
    for (int t = 0; (sides >> P::kSide & 1) != 0 && t < P::kTallies; ++t) {
      const Tally& tally = P::tally(t);
      if (!is_fused<P, Opponent>(tally)) buffers[tally.channel] = true;
      for (int k = 0; is_fused<P, Opponent>(tally) && k < tally.width; ++k) {
        sums[count++] = {tally.channel, tally.first_feature + k, 1, tally.first_sum + k};
      }
    }
  }
};

template <class G, int kSides>
class Sweep {
  using X = typename G::X;
  using Y = typename G::Y;
  using T = typename G::Pair;
  using Vector = Native<T>;

  // Sizes measured on AMD Zen 4 and Zen 5, with AVX-512 and with AVX2.
  static constexpr int kWidth = kNativeLanes<T>;
  /// Vectors of columns that go through the pair formula together. More hide more latency, but
  /// need registers that fused sums or further channels would take.
  static constexpr bool kHasRoom =
      kVectorBytes == 64 && sizeof(T) == 4 && G::kChannels == 1 && smaller(X::kSums, Y::kSums) > 3;
  static constexpr int kWays = smaller(G::kUsefulColumns / kWidth, kHasRoom ? 8 : 4);
  /// A form wider than this is computed beforehand, as a matrix product.
  static constexpr int kWidestInline = kVectorBytes == 64 ? 4 : 2;
  static constexpr bool kManyFeatures = Y::kFeatures > 24;
  static constexpr int kRows = kManyFeatures ? 48 : 16;
  /// Vectors in a row of a block, and in a row of a panel: the columns that are packed at once.
  static constexpr int kBlock = kManyFeatures ? 32
                                              : larger(kWays, (G::kChannels == 1   ? 1024
                                                               : G::kChannels <= 4 ? 512
                                                                                   : 256) /
                                                                  kVectorBytes);
  static constexpr int kPanel =
      kBlock * larger(1, smaller(4096, 160000 / Y::kFeatures) / (kBlock * kVectorBytes));
  /// Column sums move from T to double after this many rows.
  static constexpr int kRowsPerFlush = 512 / kRows * kRows;
  static constexpr int kSpare = kCacheLine / kVectorBytes;
  static constexpr int kSumsInRow = X::kSums | 1;

  static constexpr Fusion<X, Y, G::kChannels> kOfRows{kSides};
  static constexpr Fusion<Y, X, G::kChannels> kOfColumns{kSides};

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
      for (Index row = tile.begin[0]; row < tile.end[0]; row += kRows) {
        const int rows = static_cast<int>(smaller(Index{kRows}, tile.end[0] - row));
        pack_rows(x, row, rows);
        for (int start = 0; start * kWidth < columns; start += kBlock) {
          sweep_block(replica.pair_code, rows, start,
                      smaller(kBlock * kWidth, columns - start * kWidth));
        }
        if constexpr ((kSides & kSideX) != 0) flush_rows(x, row, rows);
        if constexpr ((kSides & kSideY) != 0) {
          const Index next = row + kRows;
          if ((next - tile.begin[0]) % kRowsPerFlush == 0 || next >= tile.end[0])
            flush_columns(y, column, columns);
        }
      }
    }
  }

 private:
  static T* numbers(Vector* vectors) { return reinterpret_cast<T*>(vectors); }

  // Columns past the end have zero features and zero slopes, so they add exactly nothing. Rows past
  // the end are added to no column, and their own sums are dropped.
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
      for (int r = 0; r < rows; ++r) row_features_[r][k] = x.features[k * x.stride + row + r];
    }
  }

  /// Requires bands of whole vectors.
  void flush_rows(const TileSide<X>& x, Index row, int rows) {
    __builtin_memset(row_sums_ + rows, 0, (round_up(rows, 4) - rows) * sizeof row_sums_[0]);
    for (int r = 0; r < rows; r += kWidth) {
      for (int k = 0; k < X::kSums; ++k) {
        Vector* first = &row_sums_[0][0] + r * kSumsInRow + k;
        add_up<T>(x.sums + k * x.stride + row + r,
                  sums_of_lanes<T>(first, kSumsInRow, Count<kWidth>{}));
        SF_EACH(kWidth, first[i * kSumsInRow] = Vector{})
      }
    }
  }

  void flush_columns(const TileSide<Y>& y, Index column, int columns) {
    for (int k = 0; k < Y::kSums; ++k) {
      for (int j = 0; j < round_up(columns, kWays * kWidth); j += kWidth) {
        if (j < columns) add_up<T>(y.sums + k * y.stride + column + j, column_sums_[k][j / kWidth]);
        column_sums_[k][j / kWidth] = Vector{};
      }
    }
  }

  struct Port {
    Sweep& sweep;
    const Code& code;
    int row;
    int in_block;
    int in_panel;
    V slopes[G::kChannels];

    [[nodiscard]] SF_INLINE V x(int k) const { return V(sweep.row_features_[row][k]); }
    [[nodiscard]] SF_INLINE V y(int k) const {
      return V::from(numbers(&sweep.column_features_[k][in_panel]));
    }
    [[nodiscard]] SF_INLINE V local(int q) const {
      const Form& form = G::form(q);
      if (form.width > kWidestInline) return V::from(numbers(&sweep.forms_[q][row][in_block]));
      V sum(-0.0);
      SF_EACH(kWidestInline, if (i < form.width) sum = add_to_form(
                                 form, i, code, x(form.first[0] + i), y(form.first[1] + i), sum))
      return sum;
    }
    SF_INLINE void put(int channel, const V& value) { slopes[channel] = value; }
  };

  SF_INLINE void sweep_block(const Code& code, int rows, int start, int columns) {
    const int vectors = round_up(columns, kWays * kWidth) / kWidth;
    const int padded_rows = round_up(rows, 4);
    for_each_item<G::kForms>([&](int q) SF_LAMBDA {
      const Form& form = G::form(q);
      if (form.width > kWidestInline)
        compute_form(form, code, padded_rows, start, vectors, forms_[q]);
    });
    for (int j = 0; j < vectors; j += kWays)
      sweep_rows(code, rows, j, start + j, columns - j * kWidth);
    if constexpr ((kSides & kSideX) != 0) {
      for_each_buffered<X, Y>([&]<int kCount>(Constant<kCount>, const Tally& part) SF_LAMBDA {
        add_to_rows<kCount>(part, padded_rows, start, vectors);
      });
    }
    if constexpr ((kSides & kSideY) != 0) {
      for_each_buffered<Y, X>([&]<int kCount>(Constant<kCount>, const Tally& part) SF_LAMBDA {
        add_to_columns<kCount>(part, rows, start, vectors);
      });
    }
  }

  /// Takes one pack of columns, of which the first `columns` are real, through every row.
  SF_FUNCTION void sweep_rows(const Code& shared_code, int rows, int in_block, int in_panel,
                              int columns) {
    constexpr int kHeld = kOfColumns.count;
    const Code code = shared_code;
    V sums[room_for(kHeld)];
    SF_EACH(kHeld,
            sums[i] = V::from(numbers(&column_sums_[kOfColumns.sums[i].first_sum][in_panel])))
    for (int r = 0; r < rows; ++r) {
      Port port{*this, code, r, in_block, in_panel};
      G::Slopes::template run<V>(code, port);
      if (__builtin_expect(columns < kWays * kWidth, 0)) {
        const auto is_real = counting<T, kWays>() < V(columns);
        for_each_item<G::kChannels>(
            [&](int c) SF_LAMBDA { port.slopes[c] = where(is_real, port.slopes[c], V(0)); });
      }
      for_each_item<G::kChannels>([&](int c) SF_LAMBDA {
        if (kOfRows.buffers[c] || kOfColumns.buffers[c])
          store(numbers(&slopes_[c][r][in_block]), port.slopes[c]);
      });
      SF_EACH(kHeld, add_to_column<i>(port, sums[i]))
      SF_EACH(kOfRows.count, add_to_row<i>(port, row_sums_[r][kOfRows.sums[i].first_sum]))
    }
    SF_EACH(kHeld, store(numbers(&column_sums_[kOfColumns.sums[i].first_sum][in_panel]), sums[i]))
  }

  template <int kSum>
  SF_INLINE static void add_to_column(const Port& port, V& sum) {
    constexpr Tally kTally = kOfColumns.sums[kSum];
    const V& slope = port.slopes[kTally.channel];
    sum =
        kTally.first_feature == X::kUnit ? slope + sum : slope * port.x(kTally.first_feature) + sum;
  }

  template <int kSum>
  SF_INLINE static void add_to_row(const Port& port, Vector& place) {
    constexpr Tally kTally = kOfRows.sums[kSum];
    const V& slope = port.slopes[kTally.channel];
    const V feature = kTally.first_feature == Y::kUnit ? V(1) : port.y(kTally.first_feature);
    Vector sum = place;
    SF_EACH(kWays, sum += slope.part[i] * feature.part[i])
    place = sum;
  }

  SF_INLINE void compute_form(const Form& form, const Code& code, int rows, int start, int vectors,
                              Buffer& values) {
    constexpr int kAcross = smaller(kWays, kVectorsInStrip);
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

  /// Goes through the tallies of P that are not fused, in parts.
  template <class P, class Opponent, class Body>
  SF_INLINE static void for_each_buffered(Body body) {
    for_each_item<P::kTallies>([&](int t) SF_LAMBDA {
      if (!is_fused<P, Opponent>(P::tally(t))) for_each_part(P::tally(t), body);
    });
  }

  /// Rows or vectors that a part of `count` features takes at once.
  static constexpr int depth_for(int count) { return count <= 3 || kVectorBytes == 64 ? 4 : 2; }

  template <int kCount>
  SF_FUNCTION void add_to_rows(const Tally part, int rows, int start, int vectors) {
    constexpr int kDeep = depth_for(kCount);
    const Buffer& slopes = slopes_[part.channel];
    const auto* features = &column_features_[part.first_feature];
    for (int row = 0; row < rows; row += kDeep) {
      Vector sums[kDeep][kCount];
      SF_UNROLL for (int i = 0; i < kDeep * kCount; ++i) {
        sums[i / kCount][i % kCount] = row_sums_[row + i / kCount][part.first_sum + i % kCount];
      }
      SF_PRAGMA(GCC unroll 2) for (int j = 0; j < vectors; ++j) {
        SF_UNROLL for (int k = 0; k < kCount; ++k) {
          const Vector feature = in_register(features[k][start + j]);
          SF_UNROLL for (int r = 0; r < kDeep; ++r) sums[r][k] += slopes[row + r][j] * feature;
        }
      }
      SF_UNROLL for (int i = 0; i < kDeep * kCount; ++i) {
        row_sums_[row + i / kCount][part.first_sum + i % kCount] = sums[i / kCount][i % kCount];
      }
    }
  }

  template <int kCount>
  SF_FUNCTION void add_to_columns(const Tally part, int rows, int start, int vectors) {
    constexpr int kAcross = smaller(kWays, depth_for(kCount));
    using Strip = Pack<T, kAcross>;
    const Buffer& slopes = slopes_[part.channel];
    for (int j = 0; j < vectors; j += kAcross) {
      Strip sums[kCount];
      SF_UNROLL for (int k = 0; k < kCount; ++k) {
        sums[k] = Strip::from(numbers(&column_sums_[part.first_sum + k][start + j]));
      }
      SF_PRAGMA(GCC unroll 2) for (int r = 0; r < rows; ++r) {
        const Strip slope = Strip::from(reinterpret_cast<const T*>(&slopes[r][j]));
        SF_UNROLL for (int k = 0; k < kCount; ++k) {
          sums[k] = slope * Strip(row_features_[r][part.first_feature + k]) + sums[k];
        }
      }
      SF_UNROLL for (int k = 0; k < kCount; ++k) {
        store(numbers(&column_sums_[part.first_sum + k][start + j]), sums[k]);
      }
    }
  }

  // Sums are zero between tiles, as they are when a thread starts.
  Buffer slopes_[G::kChannels];
  Buffer forms_[room_for(G::kForms)];
  Vector column_features_[Y::kFeatures][kPanel + kSpare];
  Vector column_sums_[room_for(Y::kSums)][kPanel + kSpare];
  Vector row_sums_[kRows][kSumsInRow];
  T row_features_[kRows][X::kFeatures];
};

}  // namespace saddlefield::kernels
