#include <sys/resource.h>
#include <xxhash.h>

#include <csignal>
#include <cstring>

#include "io/checkpoint.hpp"
#include "io/durable_file.hpp"
#include "io/output_folder.hpp"
#include "io/stored_run.hpp"
#include "support/scratch.hpp"

namespace saddlefield::io {
namespace {

using scratch::message_of;
using testing::HasSubstr;

Value sample_contents() {
  return Value::table({{"step", 7},
                       {"state", Value::table({{"x", Value(Array{{2, 2}, {0.1, -0.0, 1e-320, 4}})},
                                               {"none", Value(Array{{0}, {}})}})},
                       {"list", Value::list({"text", Value(Array{{}, {2}})})}});
}

/// `body` with the checksum that a sound file would have.
std::string sealed(std::string body) {
  const std::uint64_t checksum = XXH3_64bits(body.data(), body.size());
  return body.append(reinterpret_cast<const char*>(&checksum), sizeof checksum);
}

TEST(Checkpoint, ReadsBackAndNoticesEveryCutAndFlippedBit) {
  const scratch::Folder folder;
  write_checkpoint(folder / "c.bin", sample_contents());
  EXPECT_EQ(read_checkpoint(folder / "c.bin"), sample_contents());
  const std::string bytes = folder.read("c.bin");
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    EXPECT_THROW(parse_checkpoint(bytes.substr(0, at), "c.bin"), InputError);
    for (int bit = 0; bit < 8; ++bit) {
      std::string flipped = bytes;
      flipped[at] = static_cast<char>(flipped[at] ^ (1 << bit));
      EXPECT_THROW(parse_checkpoint(flipped, "c.bin"), InputError);
    }
  }
}

TEST(Checkpoint, AFalseSizeOrALaterVersionIsRefusedThoughTheChecksumIsRight) {
  const auto fault = [](std::uint64_t version, const std::string& header, std::uint64_t extra = 0) {
    const std::array<std::uint64_t, 2> words{version, header.size() + extra};
    const std::string body =
        "SADDLECK" + std::string(reinterpret_cast<const char*>(words.data()), 16) + header;
    return message_of([&] { parse_checkpoint(sealed(body), "c.bin"); });
  };
  EXPECT_THAT(fault(1, R"({"x": {"": [1152921504606846976, 1]}})"),
              HasSubstr("claims more values"));
  EXPECT_THAT(fault(1, R"({"x": {"": [-1]}})"), HasSubstr("claims more values"));
  EXPECT_THAT(fault(1, "{}", 1ULL << 60), HasSubstr("longer than the file"));
  EXPECT_THAT(fault(2, "{}"), HasSubstr("is of version 2"));
}

/// While it lives, no file may grow past `bytes`, as if the disk were full.
class SizeLimit {
 public:
  explicit SizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~SizeLimit() {
    setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  rlimit before_{};
  void (*handler_)(int);
};

TEST(DurableFiles, AFullDiskLeavesWhatWasWrittenAndNoFragment) {
  const scratch::Folder folder;
  const OutputFolder output(folder.path(), false);
  output.write("run.json", "old");
  AppendFile log(folder / "log", 0);
  log.append("first\n");
  std::string replacing;
  std::string appending;
  {
    const SizeLimit limit(10);
    replacing = message_of<Error>([&] { output.write("run.json", "a much longer text"); });
    appending = message_of<Error>([&] { log.append("second\n"); });
  }
  EXPECT_THAT(replacing, HasSubstr("Free some space"));
  EXPECT_THAT(appending, HasSubstr("cannot write"));
  EXPECT_EQ(folder.read("run.json"), "old");
  EXPECT_EQ(folder.read("log"), "first\n");
  EXPECT_FALSE(std::filesystem::exists(folder / "run.json.tmp"));
}

TEST(OutputFolder, HasOneWriterAtATime) {
  const scratch::Folder folder;
  {
    const OutputFolder first(folder / "out", false);
    first.write("run.json", "{}");
    EXPECT_THAT(message_of([&] { OutputFolder(folder / "out", true); }), HasSubstr("in use"));
    EXPECT_THAT(message_of([&] { OutputFolder(folder / "out", true); }), HasSubstr("in use"));
    EXPECT_EQ(folder.read("out/run.json"), "{}");
  }
  EXPECT_THAT(message_of([&] { OutputFolder(folder / "out", false); }), HasSubstr("--force"));
}

TEST(OutputFolder, ForceRemovesOnlyWhatSaddlefieldWrites) {
  const scratch::Folder folder;
  const std::vector<std::string> ours{"run.json", "x.npy", "snapshots/0003_y.npy",
                                      "data/input.params.P.npy", "points/0001/run.json"};
  const std::vector<std::string> theirs{
      "game.toml",      "x0.npy", "data/P.npy", "snapshots/notes.txt", "points/0001/notes.txt",
      "points/2024.csv"};
  for (const std::string& name : ours) folder.write(name, "");
  for (const std::string& name : theirs) folder.write(name, "");
  const OutputFolder output(folder.path(), true);
  for (const std::string& name : ours) EXPECT_FALSE(std::filesystem::exists(folder / name)) << name;
  for (const std::string& name : theirs)
    EXPECT_TRUE(std::filesystem::exists(folder / name)) << name;
}

TEST(StoredRun, RefusesAFolderThatItCannotRead) {
  const scratch::Folder folder;
  const auto fault = [&] { return message_of([&] { StoredRun{folder.path()}; }); };
  EXPECT_THAT(fault(), HasSubstr("holds no run.json"));
  folder.write("run.json", R"({"format": 2})");
  EXPECT_THAT(fault(), HasSubstr("later saddlefield"));
  folder.write("run.json", R"({"format": )");
  EXPECT_THAT(fault(), HasSubstr("not valid JSON"));
}

}  // namespace
}  // namespace saddlefield::io
