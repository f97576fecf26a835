#include "daemon/server/scheduler.h"

#include <algorithm>
#include <future>
#include <stdexcept>
#include <vector>

#include <doctest/doctest.h>

namespace hlod::server {
namespace {

TEST_CASE("a strand keeps its order on many threads, and outlives a job that throws") {
  std::vector<int> order;
  std::promise<void> done;
  Scheduler scheduler(4);
  const Strand strand = scheduler.MakeStrand();
  strand.Post([] { throw std::runtime_error("thrown by a test"); });
  for (int i = 0; i < 1000; ++i) strand.Post([&order, i] { order.push_back(i); });
  strand.Post([&] { done.set_value(); });
  done.get_future().wait();
  CHECK(order.size() == 1000);
  CHECK(std::ranges::is_sorted(order));
}

TEST_CASE("a parallel loop runs each turn once, and passes on an exception") {
  const Scheduler scheduler(1);
  std::vector<int> turns(1000);
  scheduler.environment().parallel_for(turns.size(), [&](size_t turn) { ++turns[turn]; });
  CHECK(turns == std::vector<int>(1000, 1));
  const auto fail = [](size_t turn) {
    if (turn == 7) throw std::length_error("too long");
  };
  CHECK_THROWS_AS(scheduler.environment().parallel_for(10, fail), std::length_error);
}

}  // namespace
}  // namespace hlod::server
