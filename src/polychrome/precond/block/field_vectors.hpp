// Moves the elements of one field between an ordered vector of all rows and one of the field's own.
#pragma once

#include <polychrome/linalg/submatrix.hpp>
#include <polychrome/linalg/vector_space.hpp>
#include <polychrome/parallel/loops.hpp>

namespace polychrome {

template <class Scalar>
struct FieldVectors {
  /// Collective.
  FieldVectors(const VectorSpace<Scalar>& whole, const Field& field)
      : space(whole.exec(), field.partition) {
    whole.comm().all_or_none([&] {
      places = field.members;
      if (length(whole.positions()) > 0)
        places =
            gather(whole.exec(), "polychrome::field::places", whole.positions(), field.members);
      r = space.make_vector();
      z = space.make_vector();
    });
  }

  /// The field's rows in natural order.
  VectorSpace<Scalar> space;
  /// Where each is in a vector of all rows.
  ConstArray<Index> places;
  /// The field's share of a preconditioner's input and output.
  Array<Scalar> r;
  Array<Scalar> z;
};

/// Queues field.r = its elements of `whole`.
template <class Scalar>
static void take_field(const FieldVectors<Scalar>& field, const ConstArray<Scalar>& whole) {
  const Index* const places = field.places.data();
  const Scalar* const from = whole.data();
  Scalar* const to = field.r.data();
  for_each(
      field.space.exec(), "polychrome::field::take", field.space.rows(),
      KOKKOS_LAMBDA(Index i) { to[i] = from[places[i]]; });
}

enum class Put { replace, add };

/// Queues the reverse, for field.z.
template <class Scalar>
static void put_field(const FieldVectors<Scalar>& field, const Array<Scalar>& whole,
                      Put put = Put::replace) {
  const Index* const places = field.places.data();
  const Scalar* const from = field.z.data();
  Scalar* const to = whole.data();
  for_each(
      field.space.exec(), "polychrome::field::put", field.space.rows(), KOKKOS_LAMBDA(Index i) {
        to[places[i]] = put == Put::add ? to[places[i]] + from[i] : from[i];
      });
}

}  // namespace polychrome
