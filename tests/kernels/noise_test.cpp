#include <array>
#include <cmath>
#include <random>

#include "kernels/common/philox.hpp"
#include "kernels/vector_targets.hpp"

#if SADDLEFIELD_HAS_CUDA
#include <vector_types.h>
#define QUALIFIERS static inline
#include <curand_philox4x32_x.h>
#endif

namespace saddlefield::kernels {
namespace {

using Block = std::array<Word, 4>;

Block own_philox(const Block& counter, Wide key) {
  Wide words[4] = {counter[0], counter[1], counter[2], counter[3]};
  philox(words, key);
  return {static_cast<Word>(words[0]), static_cast<Word>(words[1]), static_cast<Word>(words[2]),
          static_cast<Word>(words[3])};
}

TEST(Philox, GivesThePublishedAnswers) {
  EXPECT_EQ(own_philox({}, 0), (Block{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(own_philox({~0U, ~0U, ~0U, ~0U}, ~Wide{0}),
            (Block{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}));
}

TEST(Philox, EqualsCurands) {
#if SADDLEFIELD_HAS_CUDA
  std::mt19937 random(1);
  const auto word = [&] { return static_cast<Word>(random()); };
  for (int trial = 0; trial < 1000; ++trial) {
    const uint4 counter{word(), word(), word(), word()};
    const uint2 key{word(), word()};
    const uint4 theirs = curand_Philox4x32_10(counter, key);
    ASSERT_EQ(own_philox({counter.x, counter.y, counter.z, counter.w}, Wide{key.y} << 32 | key.x),
              (Block{theirs.x, theirs.y, theirs.z, theirs.w}));
  }
#else
  GTEST_SKIP() << "This build has no CUDA.";
#endif
}

TEST_P(EveryVector, LanesDrawTheirOwnBlocksAndExtremeWordsGiveFiniteNormals) {
  const auto library = compile(R"(
    EXPORT void words(const Address& address, Word first, Word* out) {
      Lanes<Word> drawn[4];
      random_words(address, first, drawn);
      for (int k = 0; k < 4; ++k) store(out + k * kLanes, drawn[k]);
    }
    EXPORT float radius(Word for_radius, Word for_angle) {
      Lanes<float> a, b;
      normal_pair(Lanes<Word>(for_radius), Lanes<Word>(for_angle), a, b);
      return sqrt(a * a + b * b).part[0][0];
    })");
  const Address address{0x1234'5678'9abc'def0, Stream::kMoveY, 7, (Wide{5} << 32) + 9, 3};
  std::array<Word, std::size_t{4} * kLanes> words{};
  reinterpret_cast<void (*)(const Address&, Word, Word*)>(library->symbol("words"))(address, 100,
                                                                                    words.data());
  for (Word lane = 0; lane < kLanes; ++lane) {
    const Block block = own_philox({100 + lane, 9, 5, address.label()}, address.seed);
    for (int k = 0; k < 4; ++k) EXPECT_EQ(words[k * kLanes + lane], block[k]) << lane;
  }
  const auto radius = reinterpret_cast<float (*)(Word, Word)>(library->symbol("radius"));
  for (const Word angle : {0U, ~0U}) {
    EXPECT_NEAR(radius(0, angle), std::sqrt(64 * std::log(2)), 1e-5);
    EXPECT_NEAR(radius(~0U, angle), 0, 1e-4);
  }
}

}  // namespace
}  // namespace saddlefield::kernels
