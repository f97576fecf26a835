// Turns "what each node reads" into "who reads each node", in two flat arrays.

#pragma once

#include <cstddef>
#include <numeric>
#include <vector>

namespace hlod {

// `for_each_edge(visit)` calls `visit(reader, target index)` with the readers in ascending order.
// Afterwards the distinct readers of target t are `readers[starts[t]]` to `readers[starts[t + 1]]`.
template <typename Reader, typename Offset, typename ForEachEdge>
void ReverseEdges(size_t target_count, Reader nobody, ForEachEdge for_each_edge,
                  std::vector<Reader>& readers, std::vector<Offset>& starts) {
  std::vector<Reader> last_reader(target_count, nobody);
  starts.assign(target_count + 1, 0);
  for_each_edge([&](Reader reader, size_t target) {
    if (last_reader[target] != reader) ++starts[target + 1];
    last_reader[target] = reader;
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  readers.resize(starts.back());
  std::vector<Offset> next(starts.begin(), starts.end() - 1);
  for_each_edge([&](Reader reader, size_t target) {
    const bool repeated = next[target] > starts[target] && readers[next[target] - 1] == reader;
    if (!repeated) readers[next[target]++] = reader;
  });
}

}  // namespace hlod
