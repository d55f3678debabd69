#include <random>

#include "fuzz/targets.hpp"
#include "support/scratch.hpp"

namespace saddlefield::fuzz {
namespace {

void read_or_refuse(const Target& target, std::string_view bytes) {
  try {
    target.read(bytes);
  } catch (const InputError& error) {
    EXPECT_STRNE(error.what(), "");
  }
}

TEST(Fuzz, SeedsAreAccepted) {
  for (const Target& target : targets()) {
    for (const std::string& seed : target.seeds) EXPECT_NO_THROW(target.read(seed)) << seed;
  }
}

TEST(Fuzz, MutatedSeedsAreAcceptedOrRefused) {
  std::mt19937 random(1);
  for (const Target& target : targets()) {
    for (int i = 0; i < 2000; ++i) {
      std::string bytes = target.seeds[random() % target.seeds.size()];
      const char other = bytes[random() % bytes.size()];
      const std::size_t at = random() % bytes.size();
      bytes.replace(at, random() % 3, random() % 3, other);
      EXPECT_NO_THROW(read_or_refuse(target, bytes)) << target.name << ": " << bytes;
    }
  }
}

}  // namespace
}  // namespace saddlefield::fuzz
