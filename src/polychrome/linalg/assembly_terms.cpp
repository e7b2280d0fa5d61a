#include <limits>

#include <polychrome/core/hash.hpp>
#include <polychrome/linalg/assembly_terms.hpp>
#include <polychrome/parallel/row_loops.hpp>
#include <polychrome/parallel/sort.hpp>

namespace polychrome {
namespace {

constexpr const char* shapes_label = "polychrome::assembly::share_shapes";
constexpr Index width = SlicedTerms::width;

/// Reads the shapes of slices from plain CSR.
struct ShapeReader {
  const Index* offsets;
  const Index* contributions;
  Index sums;

  /// Where the terms of the slice's sum i begin.
  KOKKOS_FORCEINLINE_FUNCTION Index start(Index slice, Index i = 0) const {
    const Offset sum = Offset{slice} * width + i;
    return offsets[sum < sums ? sum : sums];
  }

  /// The slice's number of terms.
  KOKKOS_FORCEINLINE_FUNCTION Index operator()(Index slice) const {
    return start(slice, width) - start(slice);
  }

  KOKKOS_FORCEINLINE_FUNCTION Index offset(Index slice, Index i) const {
    return start(slice, i) - start(slice);
  }

  KOKKOS_FORCEINLINE_FUNCTION Index term(Index slice, Offset k) const {
    const Index* const own = contributions + start(slice);
    return own[k] - own[0];
  }
};

/// Queues body(slice, subgroup) for each slice.
template <class Body>
void for_each_slice(const Execution& exec, const ShapeReader& shape, const Body& body) {
  for_each_row(exec, shapes_label, divide_up(shape.sums, width), tuning::warp_size, shape, body);
}

Array<Index> hashes_of(const Execution& exec, const ShapeReader& shape) {
  const auto hashes = allocate<Index>(shapes_label, divide_up(shape.sums, width));
  for_each_slice(
      exec, shape, KOKKOS_LAMBDA(Index slice, const Subgroup& subgroup) {
        std::uint64_t hash = 0;
        const auto add = [&](Offset place, Index number) {
          hash += scramble(static_cast<std::uint64_t>(place) << 32 |
                           static_cast<std::uint32_t>(number));
        };
        for (Index i = subgroup.member(); i < width; i += subgroup.size())
          add(i, shape.offset(slice, i));
        const Index count = shape(slice);
        for (Offset k = subgroup.member(); k < count; k += subgroup.size())
          add(width + k, shape.term(slice, k));
        hash = subgroup.sum(hash);
        if (subgroup.leads()) hashes(slice) = static_cast<Index>(hash >> 33);
      });
  return hashes;
}

/// For each slice, the first with its hash if their shapes are equal, or else itself.
Array<Index> first_alike(const Execution& exec, const ShapeReader& shape) {
  const auto hashes = hashes_of(exec, shape);
  const auto order = sorted_order<Index>(exec, hashes, std::numeric_limits<Index>::max());
  const auto ascending = gather(exec, shapes_label, hashes, order);
  const auto firsts = allocate<Index>(shapes_label, length(hashes));
  for_each_slice(
      exec, shape, KOKKOS_LAMBDA(Index i, const Subgroup& subgroup) {
        const Index first = order(count_below(ascending, hashes(i)));
        const Index count = shape(i);
        bool differs = shape(first) != count;
        const Index compared = differs || first == i ? 0 : count;
        for (Index sum = subgroup.member(); sum < width; sum += subgroup.size())
          differs |= shape.offset(i, sum) != shape.offset(first, sum);
        for (Offset k = subgroup.member(); k < compared; k += subgroup.size())
          differs |= shape.term(i, k) != shape.term(first, k);
        differs = subgroup.any(differs);
        if (subgroup.leads()) firsts(i) = differs ? i : first;
      });
  return firsts;
}

void store_shapes(const Execution& exec, const ShapeReader& shape, SlicedTerms& sliced) {
  const auto firsts = first_alike(exec, shape);
  const Index count = length(firsts);
  const auto numbers = offsets_of<Index>(
      exec, shapes_label, count, KOKKOS_LAMBDA(Index i) { return firsts(i) == i ? 1 : 0; });
  const auto starts = offsets_of<Index>(
      exec, shapes_label, count, KOKKOS_LAMBDA(Index i) { return firsts(i) == i ? shape(i) : 0; });
  const auto slices = allocate<SlicedTerms::Slice>(shapes_label, count);
  const Terms shapes{
      allocate<Index>(shapes_label, Offset{read_element(exec, numbers, count)} * width + 1),
      allocate<Index>(shapes_label, read_element(exec, starts, count))};
  for_each_slice(
      exec, shape, KOKKOS_LAMBDA(Index i, const Subgroup& subgroup) {
        const Index terms = shape(i);
        if (subgroup.leads()) {
          slices(i) = {numbers(firsts(i)), terms > 0 ? shape.contributions[shape.start(i)] : 0};
          if (i == 0) shapes.offsets(0) = 0;
        }
        if (firsts(i) != i) return;
        for (Index sum = subgroup.member() + 1; sum <= width; sum += subgroup.size())
          shapes.offsets(Offset{numbers(i)} * width + sum) = starts(i) + shape.offset(i, sum);
        for (Offset k = subgroup.member(); k < terms; k += subgroup.size())
          shapes.contributions(starts(i) + k) = shape.term(i, k);
      });
  sliced.slices = slices;
  sliced.shapes = shapes;
}

}  // namespace

SlicedTerms::SlicedTerms(const Execution& exec, const Terms& terms)
    : sums(length(terms.offsets) - 1) {
  if (sums > 0) store_shapes(exec, {terms.offsets.data(), terms.contributions.data(), sums}, *this);
}

}  // namespace polychrome
