#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "cluster/session.hpp"

namespace saddlefield::cluster {
namespace {

using testing::ElementsAre;

/// It holds on any number of ranks; tests/cli also runs it under mpirun. MPI starts only once in a
/// process, so this is one test.
TEST(World, ExchangesGiveEveryRankTheRightValues) {
  const Session session("test");
  const World& world = session.world();
  const double rank = world.rank();
  const double size = world.size();

  std::vector<double> values{1, rank};
  world.all_reduce_sum(values);
  EXPECT_THAT(values, ElementsAre(size, size * (size - 1) / 2));
  values = {-rank, rank};
  world.all_reduce_max(values);
  EXPECT_THAT(values, ElementsAre(0, size - 1));

  std::vector<double> ragged;
  for (int r = 0; r < world.size(); ++r) ragged.insert(ragged.end(), r, r);
  EXPECT_EQ(world.all_gather(std::vector(world.rank(), rank)), ragged);
  EXPECT_EQ(world.all_gather(std::to_string(world.rank())).back(),
            std::to_string(world.size() - 1));

  std::string text = world.is_root() ? "from the first" : "";
  world.broadcast(text);
  EXPECT_EQ(text, "from the first");

  // Far more than MPI buffers, so that a ring of blocking sends would hang.
  const std::vector<double> outgoing(1 << 18, rank);
  std::vector<double> incoming(outgoing.size());
  world.ring_exchange(outgoing, incoming);
  EXPECT_EQ(incoming.back(), (world.rank() + world.size() - 1) % world.size());
  world.ring_exchange(outgoing, incoming, -1);
  EXPECT_EQ(incoming.back(), (world.rank() + 1) % world.size());
  world.rendezvous();
}

}  // namespace
}  // namespace saddlefield::cluster
