// Where the entries of a distributed matrix are: all of it that does not depend on the values.
#pragma once

#include <optional>

#include <polychrome/comm/halo.hpp>
#include <polychrome/linalg/matrix.hpp>

namespace polychrome {

/// Faults that each way of giving a matrix words alike.
void check_base(int base);
void check_value_count(Offset entries, const ValueReader& values);
Error decreasing_offsets(GlobalIndex row);
/// One of the caller's indices, for a message.
std::int64_t read_index(const Execution& exec, const IndexReader& indices, Offset at);

/// The entries whose columns belong to other ranks, for the rows that have any.
struct ExternalPattern {
  /// The own row of each of the block's rows, ascending.
  ConstArray<Index> rows;
  ConstArray<Offset> offsets;
  ConstArray<GlobalIndex> columns;
};

/// The block of the entries with these own rows, which do not descend, and global columns.
ExternalPattern group_external(const Execution& exec, const ConstArray<Index>& rows,
                               const ConstArray<GlobalIndex>& columns);

/// Constructors are collective, and answer bad input with a CollectiveError.
struct Pattern {
  /// From this rank's rows with global columns. Checks any `values` in the same pass. Entry k's
  /// value is number order(k), or k if there is no order.
  Pattern(const Execution& execution, const Communicator& comm, const IndexArray& row_offsets,
          const IndexArray& global_columns, const std::optional<ValueReader>& values,
          const MatrixForm& form, const ConstArray<Offset>& order = {});

  /// From a matrix that is split by the owner of the column. Its values are those of the
  /// own block, followed by those of the external one.
  Pattern(const Execution& execution, const Communicator& comm, const Graph& own_block,
          const ExternalPattern& external_block, Index own_columns);

  Offset entries() const;
  /// Whether there are external entries that have no place in `own`.
  bool is_split() const { return external.columns.extent(0) > external_sources.extent(0); }

  /// Throws on this rank unless there is one finite value for each entry.
  void check_values(const ValueReader& values) const;

  Execution exec;
  RowPartition partition;
  RowPartition column_partition;
  int base = 0;

  Graph own;
  ConstArray<Index> external_rows;
  /// Columns are halo slots.
  Graph external;
  HaloPlan halo;

  ConstArray<Offset> value_order;
  /// The entry of `own` that each external entry stands for. Empty if the blocks came split.
  ConstArray<Offset> external_sources;

  /// The caller's arrays, where `own` borrows their memory.
  IndexArray given_offsets;
  IndexArray given_columns;
};

}  // namespace polychrome
