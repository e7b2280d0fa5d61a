#include <polychrome/backend/call_scope.hpp>
#include <polychrome/backend/intrinsics.hpp>
#include <polychrome/graph/locality.hpp>
#include <polychrome/linalg/halo_block.hpp>
#include <polychrome/linalg/sell_operator.hpp>
#include <polychrome/linalg/vector_space.hpp>

namespace polychrome {
namespace {

struct IsOwn {
  KOKKOS_FORCEINLINE_FUNCTION bool operator()(Index /*row*/, Index column) const {
    return column != no_index;
  }
};

template <class Scalar>
Locality locality_of(const Matrix<Scalar>& matrix) {
  Locality locality;
  matrix.comm().all_or_none([&] {
    if (matrix.rows() != matrix.columns()) return;
    locality = find_locality(matrix.exec(), matrix.own().graph(), tuning::least_reordered_rows);
  });
  return locality;
}

template <class Scalar>
void reorder(const Execution& exec, const Scalar* given, const Array<Index>& order,
             Scalar* reordered) {
  const Index* const sources = order.data();
  for_each(
      exec, "polychrome::product::reorder", length(order),
      KOKKOS_LAMBDA(Index i) { reordered[i] = given[load_once(sources + i)]; });
}

}  // namespace

template <class Scalar>
struct Product<Scalar>::Parts {
  /// `halo_columns` are the positions of the own columns in the x that the caller gives.
  void pack(const Matrix<Scalar>& matrix, const Placement& placement,
            const ConstArray<Index>& halo_columns) {
    exec = matrix.exec();
    Csr<Scalar> block = matrix.own();
    if (matrix.external().entries.entries() > 0) {
      own_offsets = kept_offsets(exec, block.graph(), IsOwn{});
      block = {own_offsets,
               kept_entries<Index>(exec, block.graph(), IsOwn{}, own_offsets, block.columns),
               own_values(matrix)};
    }
    own = to_sell(exec, block, placement, ColumnStorage::automatic);
    external = {matrix, placement.row_elements, halo_columns};
    partial_sums = allocate<Wide<Scalar>>(
        "polychrome::product::partial_sums",
        partial_sum_count(own.pattern) + partial_sum_count(external.entries.pattern));
  }

  ConstArray<Scalar> own_values(const Matrix<Scalar>& matrix) const {
    const Csr<Scalar>& given = matrix.own();
    if (length(own_offsets) == 0) return given.values;
    return kept_entries<Scalar>(exec, given.graph(), IsOwn{}, own_offsets, given.values);
  }

  void multiply_columns(const ConstBlock<Scalar>& x, const Block<Scalar>& y, Scalar alpha,
                        Scalar beta, const ConstBlock<Scalar>& with) const {
    if (x.length != x_length || y.length != y_length) {
      throw Error(message("x and y have ", x.length, " and ", y.length, " elements, not ", x_length,
                          " and ", y_length, "."));
    }
    FusedDot<Scalar> dots[block_width];
    for (int j = 0; j < x.count; ++j) {
      if (x.columns[j] < y.columns[j] + y_length && y.columns[j] < x.columns[j] + x_length) {
        throw Error("The output vector is also an input.");
      }
      if (with.count > 0) dots[j] = {with.columns[j], partial_sums[j].data()};
    }
    external.exchange.start(exec, x[0]);
    reorder(exec, x.columns[0], x_order, reordered_x.data());
    multiply(exec, alpha, own, length(x_order) > 0 ? ConstBlock<Scalar>(reordered_x) : x, beta, y,
             dots);
    for (int j = 0; j < x.count; ++j) {
      if (j > 0) external.exchange.start(exec, x[j]);
      if (with.count > 0) dots[j].partial_sums += partial_sum_count(own.pattern);
      external.finish(exec, alpha, y[j], dots[j]);
    }
  }

  Execution exec;
  Index x_length = 0;
  Index y_length = 0;
  /// The rows without their external entries. Empty if they have none.
  Array<Offset> own_offsets;
  SellMatrix<Scalar> own;
  HaloBlock<Scalar> external;
  /// One scattered pass over x, into this order, spares the product a scattered read of each entry.
  Array<Index> x_order;
  Array<Scalar> reordered_x;
  BlockStorage<Wide<Scalar>> partial_sums;
};

template <class Scalar>
Product<Scalar>::Product(const Matrix<Scalar>& matrix) : parts_(std::make_shared<Parts>()) {
  const CallScope scope(matrix.exec());
  const Locality locality = locality_of(matrix);
  matrix.comm().all_or_none([&] {
    parts_->x_length = matrix.columns();
    parts_->y_length = matrix.rows();
    parts_->x_order = locality.order;
    parts_->reordered_x =
        allocate<Scalar>("polychrome::product::reordered_x", length(locality.order));
    parts_->pack(matrix,
                 {{},
                  places_in(matrix.exec(), locality.order),
                  locality.has_hubs ? Array<Index>() : locality.order},
                 {});
  });
}

template <class Scalar>
Product<Scalar>::Product(const Matrix<Scalar>& matrix, const VectorSpace<Scalar>& from,
                         const VectorSpace<Scalar>& to, const ConstArray<Index>& visit_order)
    : parts_(std::make_shared<Parts>()) {
  matrix.comm().all_or_none([&] {
    if (to.rows() != matrix.rows() || from.rows() != matrix.columns()) {
      throw Error(message("This rank has ", matrix.rows(), " rows and ", matrix.columns(),
                          " columns of the matrix, but its vectors have ", to.rows(), " and ",
                          from.rows(), "."));
    }
    parts_->x_length = from.size() + 1;
    parts_->y_length = to.size() + 1;
    parts_->pack(matrix, {to.positions(), from.positions(), visit_order}, from.positions());
  });
}

template <class Scalar>
void Product<Scalar>::apply(const ConstArray<Scalar>& x, const Array<Scalar>& y, Scalar alpha,
                            Scalar beta) const {
  parts_->multiply_columns(x, y, alpha, beta, {});
}

template <class Scalar>
void Product<Scalar>::reserve_columns(int count) const {
  parts_->partial_sums.reserve(parts_->exec, count);
}

template <class Scalar>
void Product<Scalar>::apply_to_block(const Block<const Scalar>& x, const Block<Scalar>& y,
                                     const Block<const Scalar>& with,
                                     const Block<Wide<Scalar>>& dots) const {
  parts_->multiply_columns(x, y, Scalar{1}, Scalar{0}, with);
  for (int j = 0; j < with.count; ++j)
    add_partial_sums(parts_->exec, parts_->partial_sums[j], dots[j]);
}

template <class Scalar>
void Product<Scalar>::update_values(const Matrix<Scalar>& matrix) {
  const CallScope scope(parts_->exec);
  matrix.comm().all_or_none([&] {
    refill(parts_->exec, parts_->own_values(matrix), parts_->own);
    parts_->external.update_values(matrix);
  });
}

template <class Scalar>
std::size_t Product<Scalar>::bytes() const {
  return parts_->own.bytes() + parts_->external.entries.bytes() +
         bytes_of(parts_->own_offsets, parts_->x_order, parts_->reordered_x,
                  parts_->partial_sums[0]);
}

template <class Scalar>
const SellPattern& Product<Scalar>::own_pattern() const {
  return parts_->own.pattern;
}

template <class Scalar>
std::shared_ptr<SellOperator<Scalar>> make_product_operator(const Matrix<Scalar>& matrix) {
  const Locality locality = locality_of(matrix);
  Array<Index> positions;
  matrix.comm().all_or_none([&] { positions = places_in(matrix.exec(), locality.order); });
  const VectorSpace<Scalar> space(matrix.exec(), matrix.partition(), positions,
                                  whole_slices(matrix.rows()));
  return std::make_shared<SellOperator<Scalar>>(matrix, space, locality.order);
}

#define POLYCHROME_INSTANTIATE(Scalar) \
  template class Product<Scalar>;      \
  template std::shared_ptr<SellOperator<Scalar>> make_product_operator(const Matrix<Scalar>&);
POLYCHROME_FOR_EACH_SCALAR(POLYCHROME_INSTANTIATE)

}  // namespace polychrome
