#pragma once

// The pair sweep on the CPU for wide forms, where matrix products are nearly all of the work. A
// square block of pairs stays in cache while the features stream past it: once to give the forms,
// and once for each player's sums.
//
// Lanes past a cloud's end are not masked. Each sum runs over real opponents alone, so those lanes
// reach only the sums of padding, which no step uses.

#include "kernels/cpu/blocks.hpp"

namespace saddlefield::kernels {

template <class G>
class WideSweep {
  using X = typename G::X;
  using Y = typename G::Y;
  using T = typename G::Pair;
  using V = Lanes<T>;
  using Strip = Pack<T, kVectorsInStrip>;

  static constexpr int kWidth = kNativeLanes<T>;
  static constexpr int kStrip = kVectorsInStrip * kWidth;
  /// The channels take the place of the forms that they are computed from.
  static constexpr int kBuffers = larger(G::kForms, G::kChannels);
  /// The most rows or columns of a block, and the features of a form that are packed at once.
  static constexpr int kEdge = kBuffers * sizeof(T) <= 8 ? 256 : 128;
  static constexpr int kDepth = 64;
  static constexpr int kPitch = kEdge + kCacheLine / sizeof(T);

  using Buffer = T[kEdge + kMostStrips][kPitch];

  /// Some particles of one player.
  struct Band {
    const T* features;
    double* sums;
    Index stride;
    int count;
  };

 public:
  SF_FUNCTION void run(const Replica& replica, const Task& task, const Tile& tile) {
    for_each_band<Y>(replica, task, tile, [&](const Band& y) SF_LAMBDA {
      for_each_band<X>(replica, task, tile, [&](const Band& x) SF_LAMBDA {
        for (int q = 0; q < G::kForms; ++q) compute_form(q, replica.pair_code, x, y);
        compute_slopes(replica.pair_code, x, y);
        for (int c = 0; c < G::kChannels; ++c) {
          if ((task.sides & kSideY) != 0) add_tallies<Y>(c, block_[c], y, x);
          if ((task.sides & kSideX) == 0) continue;
          transpose_block(block_[c], x.count, y.count);
          add_tallies<X>(c, transposed_, x, y);
        }
      });
    });
  }

 private:
  /// Cuts the tile's side into nearly equal bands that fit a block.
  template <class P, class Body>
  SF_INLINE static void for_each_band(const Replica& replica, const Task& task, const Tile& tile,
                                      Body body) {
    const TileSide<P> side(replica, task, tile);
    const Index begin = tile.begin[P::kSide];
    const Index end = tile.end[P::kSide];
    const Index bands = divide_up(end - begin, kEdge);
    const Index size = round_up(divide_up(end - begin, bands), larger(kStrip, kLanes));
    for (Index first = begin; first < end; first += size) {
      body(Band{side.features + first, side.sums + first, side.stride,
                static_cast<int>(smaller(size, end - first))});
    }
  }

  void pack(int side, const Band& band, int first_feature, int count) {
    for (int k = 0; k < count; ++k) {
      const T* source = band.features + (first_feature + k) * band.stride;
      for (int j = 0; j < band.count; j += kWidth)
        store(&packed_[side][k][j], Pack<T, 1>::from(source + j));
    }
  }

  SF_INLINE void compute_form(int q, const Code& code, const Band& x, const Band& y) {
    const Form& form = G::form(q);
    for (int first = 0; first < form.width; first += kDepth) {
      const int depth = smaller(kDepth, form.width - first);
      pack(0, x, form.first[0] + first, depth);
      pack(1, y, form.first[1] + first, depth);
      for (int j = 0; j < y.count; j += kStrip) {
        for (int row = 0; row < x.count; row += kMostStrips) {
          Strip sums[kMostStrips];
          SF_EACH(kMostStrips,
                  sums[i] = first == 0 ? Strip(0) : Strip::from(&block_[q][row + i][j]))
          for (int k = 0; k < depth; ++k) {
            const Strip v = Strip::from(&packed_[1][k][j]);
            SF_EACH(kMostStrips, sums[i] = add_to_form(form, first + k, code,
                                                       Strip(packed_[0][k][row + i]), v, sums[i]))
          }
          SF_EACH(kMostStrips, store(&block_[q][row + i][j], sums[i]))
        }
      }
    }
  }

  struct Port {
    const Buffer* forms;
    const Band& rows;
    const Band& columns;
    int row;
    int column;
    V slopes[G::kChannels];

    [[nodiscard]] SF_INLINE V x(int k) const { return V(rows.features[k * rows.stride + row]); }
    [[nodiscard]] SF_INLINE V y(int k) const {
      return load(columns.features + k * columns.stride + column);
    }
    [[nodiscard]] SF_INLINE V local(int q) const { return load(&forms[q][row][column]); }
    SF_INLINE void put(int channel, const V& value) { slopes[channel] = value; }
  };

  SF_FUNCTION void compute_slopes(const Code& shared_code, const Band& x, const Band& y) {
    const Code code = shared_code;
    for (int row = 0; row < x.count; ++row) {
      for (int column = 0; column < y.count; column += kLanes) {
        Port port{block_, x, y, row, column};
        G::Slopes::template run<V>(code, port);
        for_each_item<G::kChannels>(
            [&](int c) SF_LAMBDA { store(&block_[c][row][column], port.slopes[c]); });
      }
    }
  }

  SF_FUNCTION void transpose_block(const Buffer& block, int rows, int columns) {
    for (int row = 0; row < rows; row += kWidth) {
      for (int column = 0; column < columns; column += kWidth) {
        Pack<T, kWidth> square;
        SF_EACH(kWidth,
                square.part[i] = *reinterpret_cast<const Native<T>*>(&block[row + i][column]))
        square = transposed(square, Count<kWidth>{});
        SF_EACH(kWidth,
                *reinterpret_cast<Native<T>*>(&transposed_[column + i][row]) = square.part[i])
      }
    }
  }

  /// `slopes` has a row for each opponent.
  template <class P>
  SF_INLINE static void add_tallies(int channel, const Buffer& slopes, const Band& own,
                                    const Band& opponent) {
    for_each_item<P::kTallies>([&](int t) SF_LAMBDA {
      if (P::tally(t).channel != channel) return;
      for_each_part(P::tally(t), [&]<int kCount>(Constant<kCount>, const Tally& part)
                                     SF_LAMBDA { add_part<kCount>(part, slopes, own, opponent); });
    });
  }

  template <int kCount>
  SF_FUNCTION static void add_part(const Tally part, const Buffer& slopes, const Band own,
                                   const Band opponent) {
    const T* features = opponent.features + part.first_feature * opponent.stride;
    for (int first = 0; first < own.count; first += kStrip) {
      double* places = own.sums + part.first_sum * own.stride + first;
      Strip sums[kCount];
      SF_EACH(kCount, sums[i] = Strip(0))
      // The sums' rows lie too far apart for the processor to fetch them unasked.
      for (int k = 0; k < kCount; ++k) {
        for (int j = 0; j < kStrip; j += kCacheLine / sizeof(double))
          __builtin_prefetch(places + k * own.stride + j, 1, 2);
      }
      for (int j = 0; j < opponent.count; ++j) {
        const Strip slope = Strip::from(&slopes[j][first]);
        SF_EACH(kCount, sums[i] = slope * Strip(features[i * opponent.stride + j]) + sums[i])
      }
      for_each_constant<kVectorsInStrip>([&]<int kAt>(Constant<kAt>) SF_LAMBDA {
        if (first + kAt * kWidth >= own.count) return;
        SF_EACH(kCount, add_up<T>(places + i * own.stride + kAt * kWidth, sums[i].part[kAt]))
      });
    }
  }

  alignas(kCacheLine) Buffer block_[kBuffers];
  Buffer transposed_;
  T packed_[2][kDepth][kPitch];
};

}  // namespace saddlefield::kernels
