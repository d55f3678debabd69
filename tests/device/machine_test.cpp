// What a machine lacks, and what can happen to its kernel cache.

#include <atomic>
#include <optional>
#include <thread>

#include "device/cache.hpp"
#include "device/compiler.hpp"
#include "device/device.hpp"
#include "saddlefield/simulation.hpp"
#include "support/games.hpp"
#include "support/scratch.hpp"

namespace saddlefield::device {
namespace {

using testing::HasSubstr;

/// An environment variable's value while this lives.
class Variable {
 public:
  Variable(const char* name, const std::string& value) : name_(name) {
    if (const char* before = std::getenv(name)) before_ = before;
    setenv(name, value.c_str(), 1);
  }
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;
  ~Variable() { before_ ? setenv(name_, before_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> before_;
};

class Cache : public testing::Test {
 protected:
  std::string fetch(const std::string& key) {
    return cached_binary(key, [&] {
      ++builds_;
      return "code for " + key;
    });
  }

  static int answer(const std::vector<std::string>& flags) {
    const Library library(
        R"(extern "C" __attribute__((visibility("default"))) int answer() { return ANSWER; })",
        flags);
    return reinterpret_cast<int (*)()>(library.symbol("answer"))();
  }

  scratch::Folder folder_;
  Variable cache_{"SADDLEFIELD_CACHE", folder_ / "a cache; $(with) 'quotes'"};
  std::atomic<int> builds_ = 0;
};

TEST_F(Cache, BuildsOnceAndAgainAfterAnyDamage) {
  EXPECT_EQ(fetch("a"), "code for a");
  EXPECT_EQ(fetch("a"), "code for a");
  EXPECT_EQ(builds_, 1);
  const auto entry = std::filesystem::directory_iterator(writable_cache_folder())->path();
  const std::string whole = read_file(entry);
  for (const std::string& damaged : {std::string(), whole.substr(0, 40), "C" + whole.substr(1)}) {
    std::ofstream(entry, std::ios::binary) << damaged;
    EXPECT_EQ(fetch("a"), "code for a");
  }
  EXPECT_EQ(builds_, 4);
}

TEST_F(Cache, OneThatCannotBeWrittenOnlyCostsTime) {
  const Variable blocked("SADDLEFIELD_CACHE", folder_.write("file", "") / "below");
  EXPECT_EQ(answer({"-DANSWER=3"}), 3);
  EXPECT_THAT(scratch::message_of<Error>(writable_cache_folder), HasSubstr("SADDLEFIELD_CACHE"));
}

TEST_F(Cache, EightColdStartsAtOnceAllSucceed) {
  std::array<int, 8> answers{};
  {
    std::vector<std::jthread> starts;
    for (int& found : answers) starts.emplace_back([&found] { found = answer({"-DANSWER=5"}); });
  }
  EXPECT_THAT(answers, testing::Each(5));
}

// Two processors differ in their flags.
TEST_F(Cache, FlagsKeepEntriesApart) {
  EXPECT_EQ(answer({"-DANSWER=1"}), 1);
  EXPECT_EQ(answer({"-DANSWER=2"}), 2);
  EXPECT_EQ(answer({"-DANSWER=1"}), 1);
}

TEST(Machine, AMissingCompilerIsNamed) {
  const Variable path("PATH", "/nonexistent"), usual("CXX", ""), own("SADDLEFIELD_CXX", "");
  EXPECT_THAT(scratch::message_of<Error>(find_compiler), HasSubstr("no C++ compiler"));
  const Variable named("SADDLEFIELD_CXX", "g++-99");
  EXPECT_THAT(scratch::message_of<Error>(find_compiler), HasSubstr("g++-99"));
}

TEST(Machine, CudaNeverBecomesTheCpu) {
  const Variable hidden("CUDA_VISIBLE_DEVICES", "");
  EXPECT_THAT(scratch::message_of<Error>([] { open_device(DeviceKind::kCuda, 0); }),
              HasSubstr("compute.device is \"cuda\", but"));
  EXPECT_FALSE(open_device(DeviceKind::kAuto, 0)->is_gpu());
}

void expect_same_steps_on_narrower_vectors(Experiment game) {
  game.compute.device = DeviceKind::kCpu;
  const auto positions = [&](const char* vectors) {
    const Variable width("SADDLEFIELD_SIMD", vectors);
    Simulation simulation(game);
    simulation.advance(20);
    return simulation.cloud(Side::kX).coordinates;
  };
  const std::vector<double> widest = positions("avx512");
  for (const char* vectors : {"avx2", "portable"}) {
    // Each step's noise is 0.014 in size, and is drawn in float.
    EXPECT_THAT(positions(vectors), testing::Pointwise(testing::DoubleNear(2e-7), widest));
  }
}

TEST(Machine, NarrowerVectorsTakeTheSameSteps) {
  expect_same_steps_on_narrower_vectors(
      games::experiment("exp(-sqnorm(x - y)) + dot(x, y)", games::space(2), 70, 45));
}

TEST(Machine, NarrowerVectorsTakeTheSameStepsWithWideForms) {
  expect_same_steps_on_narrower_vectors(
      games::experiment("tanh(dot(x, y))", games::sphere(25), 70, 45));
}

}  // namespace
}  // namespace saddlefield::device
