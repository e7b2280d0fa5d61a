#include <polychrome/io/blocks.hpp>

namespace polychrome::io {

void for_each_run(const Sharing& sharing, Offset count,
                  const std::function<void(Offset, Offset)>& body) {
  for_each_block<Run>(sharing, runs_of(items_in_block(sharing, sizeof(Index)), count),
                      [&](const Run& run, Turn&) { body(run.first, run.end); });
}

void for_each_run_of_rows(const Sharing& sharing, const std::vector<Offset>& offsets,
                          const std::function<void(Index, Index)>& body) {
  // A row counts as one entry more, so that empty rows are shared too.
  const auto work_before = [&](const Offset& offset) {
    return offset + (&offset - offsets.data());
  };
  const auto row_at = [&](Offset work) {
    const auto is_before = [&](const Offset& offset) { return work_before(offset) < work; };
    return static_cast<Index>(std::partition_point(offsets.begin(), offsets.end(), is_before) -
                              offsets.begin());
  };
  for_each_run(sharing, work_before(offsets.back()),
               [&](Offset first, Offset end) { body(row_at(first), row_at(end)); });
}

}  // namespace polychrome::io
