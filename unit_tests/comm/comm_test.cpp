#include <random>
#include <set>

#include "support/fixtures.hpp"

namespace polychrome::test {
namespace {

TEST(CommunicatorAcrossRanks, ReducesAndGathers) {
  const GlobalIndex size = world().size();
  const GlobalIndex rank = world().rank();
  EXPECT_EQ(world().reduce(Reduction::sum, rank << 40), size * (size - 1) / 2 << 40);
  EXPECT_EQ(world().reduce(Reduction::max, 0.5 * world().rank()), 0.5 * (world().size() - 1));
  EXPECT_EQ(world().all_gather(world().rank()), serial::natural_order(size));
  EXPECT_EQ(world().broadcast(rank + 5), 5);
}

TEST(CommunicatorAcrossRanks, OneRanksErrorReachesAll) {
  const auto fail_on_last_rank = [] {
    if (world().rank() == world().size() - 1) throw std::runtime_error("the cause");
  };
  EXPECT_TRUE(refuses([&] { world().all_or_none(fail_on_last_rank); }, "the cause"));
}

TEST(CommunicatorAcrossRanks, ExhaustedMemoryHasItsOwnError) {
  const auto on_last_rank = [](const std::function<void()>& work) {
    return [=] {
      world().all_or_none([&] {
        if (world().rank() == world().size() - 1) work();
      });
    };
  };
  EXPECT_TRUE(refuses<OutOfMemory>(on_last_rank([] { throw std::bad_alloc(); }), "Out of memory"));
#ifndef __SANITIZE_ADDRESS__
  EXPECT_TRUE(refuses<OutOfMemory>(
      on_last_rank([] { allocate<char>("test::huge", Offset{1} << 60); }), "Out of memory"));
#endif
  EXPECT_FALSE(is_out_of_memory(Error("A file named 'failed to allocate' is missing.")));
}

TEST(CommunicatorAcrossRanks, GathersAndScattersUnevenShares) {
  const serial::Starts starts = serial::uneven_starts(100, world().size());
  const auto whole = serial::natural_order(100);
  const std::vector<int> mine(whole.begin() + starts[world().rank()],
                              whole.begin() + starts[world().rank() + 1]);
  const auto gathered = world().gather(mine);
  EXPECT_EQ(gathered, world().rank() == 0 ? whole : std::vector<int>());
  EXPECT_EQ(world().scatter(gathered, mine.size()), mine);
  EXPECT_TRUE(refuses([&] { world().scatter(gathered, mine.size() + 1); }, "not the 100"));
  EXPECT_EQ(world().broadcast_text(std::string(world().rank() + 2, 'a')), "aa");
}

TEST(CommunicatorAcrossRanks, CountsTheTrafficOfItsCopies) {
  const Communicator copy = world();  // NOLINT(performance-unnecessary-copy-initialization)
  const int size = copy.size();
  const int others = size > 1 ? 1 : 0;
  const Traffic before = world().traffic();
  double sent[3] = {};
  double received[3];
  copy.start_transfers({{(copy.rank() + size - 1) % size, received, sizeof received}},
                       {{(copy.rank() + 1) % size, sent, sizeof sent}});
  copy.finish_transfers();
  copy.reduce(Reduction::sum, sent, 3);
  copy.barrier();
  copy.all_gather(size);
  const Traffic after = world().traffic();
  EXPECT_EQ(after.exchanges - before.exchanges, others);
  EXPECT_EQ(after.messages - before.messages, others);
  EXPECT_EQ(after.bytes - before.bytes, 24 * others);
  EXPECT_EQ(after.reductions - before.reductions, 2 * others);
  EXPECT_EQ(after.gathers - before.gathers, others);
}

TEST(HaloAcrossRanks, BringsEachWantedValueOnce) {
  const Execution exec;
  const int rank = world().rank();
  const serial::Starts starts = serial::uneven_starts(500, world().size());
  const Index rows = starts[rank + 1] - starts[rank];
  std::mt19937 random(rank);
  std::vector<GlobalIndex> wanted;
  // The first rank wants nothing, but still has to send.
  for (int draw = 0; draw < 200 && rank > 0; ++draw) {
    const auto row = static_cast<GlobalIndex>(random() % 500);
    if (row < starts[rank] || row >= starts[rank + 1]) wanted.push_back(row);
  }
  const HaloPlan plan = plan_halo(exec, RowPartition(world(), rows), on_device(wanted));
  const std::set<GlobalIndex> distinct(wanted.begin(), wanted.end());
  EXPECT_EQ(on_host(plan.slot_rows), std::vector<GlobalIndex>(distinct.begin(), distinct.end()));

  // The vector is stored backwards, and holds each row's global number times the round.
  std::vector<Index> positions(rows);
  for (Index row = 0; row < rows; ++row) positions[row] = rows - 1 - row;
  const HaloExchange<double> exchange(exec, world(), plan, on_device(positions));
  const auto slots = on_host(halo_slots(exec, plan, on_device(wanted)));
  for (const GlobalIndex round : {1, 2}) {
    serial::Vector x(rows);
    for (Index row = 0; row < rows; ++row)
      x[positions[row]] = static_cast<double>(round * (starts[rank] + row));
    exchange.start(exec, on_device(x));
    const auto halo = on_host(exchange.finish(exec));
    for (std::size_t i = 0; i < wanted.size(); ++i) EXPECT_EQ(halo[slots[i]], round * wanted[i]);
  }
}

}  // namespace
}  // namespace polychrome::test
