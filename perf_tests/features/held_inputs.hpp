// Makes the Inputs of one type of value from a real system, and owns their arrays.
#pragma once

#include <any>
#include <list>

#include <polychrome/capi/staging.hpp>
#include <polychrome/core/hash.hpp>
#include <polychrome/gallery/model_equations.hpp>

#include "common/system.hpp"
#include "interface.hpp"

namespace polychrome::bench {

template <class T>
constexpr polychrome_type type_of() {
  if constexpr (std::is_integral_v<T>) {
    return POLYCHROME_INT32;
  } else {
    return capi::type_of<T>;
  }
}

class HeldInputs {
 public:
  explicit HeldInputs(const System& system) : system_(system) {}

  template <class Scalar>
  Inputs make() {
    const Index rows = system_.csr.rows();
    const auto entries = static_cast<Index>(system_.csr.entries());
    const auto offsets = system_.narrow_offsets;
    const auto columns = system_.csr.columns;
    const auto real_values = system_.csr.values;
    const auto row_of =
        table<Index>(entries, KOKKOS_LAMBDA(Index k) { return count_below(offsets, k + 1) - 1; });
    // A small phase for each unknown leaves the eigenvalues as they are.
    const auto values = table<Scalar>(
        entries, KOKKOS_LAMBDA(Index k) {
          const double turn = uniform_random(1, row_of(k)) - uniform_random(1, columns(k));
          const double angle = is_complex<Scalar> ? 1e-3 * turn : 0;
          return from_parts<Scalar>(real_values(k) * ::cos(angle), real_values(k) * ::sin(angle));
        });
    const gallery::Shuffle shuffle(entries, 1);
    const auto order = table<Index>(
        entries, KOKKOS_LAMBDA(Index k) { return static_cast<Index>(shuffle.forward(k)); });
    const auto shuffled = [&](const auto& array) {
      return on_host(gather(system_.exec, "features::shuffled", array, order));
    };
    const auto b = table<Scalar>(
        rows, KOKKOS_LAMBDA(Index i) { return scalar_cast<Scalar>(uniform_random(2, i) - 0.5); });
    const auto x = filled(rows, Scalar{0});
    return {{rows, rows, held(offsets), held(columns), held(values)},
            {rows, rows, on_host(offsets), on_host(columns), on_host(values)},
            {rows, rows, shuffled(row_of), shuffled(columns), shuffled(values)},
            prolongations<Scalar>(),
            held(b),
            held(x),
            on_host(b),
            on_host(x),
            held(filled(rows, Scalar{1})),
            held(coordinates<Real<Scalar>>()),
            system_.is_symmetric};
  }

  template <class Scalar>
  std::vector<MatrixArrays> prolongations() {
    constexpr Index joined = 4;
    constexpr Index inverted_rows = 512;
    std::vector<MatrixArrays> levels;
    for (Index rows = system_.csr.rows(); levels.empty() || rows > inverted_rows;) {
      const Index coarse = divide_up(rows, joined);
      const auto offsets = table<Index>(rows + 1, KOKKOS_LAMBDA(Index i) { return i; });
      const auto columns = table<Index>(rows, KOKKOS_LAMBDA(Index i) { return i / joined; });
      levels.push_back({rows, coarse, held(offsets), held(columns), held(filled(rows, Scalar{1}))});
      rows = coarse;
    }
    return levels;
  }

  /// Those of the elasticity model's nodes.
  template <class Part>
  Array<Part> coordinates() const {
    const Index unknowns = system_.block_size == 3 ? system_.csr.rows() : 0;
    const auto nodes = gallery::Lattice::of_about(std::max(1.0, unknowns / 3.0), 3);
    return table<Part>(
        unknowns, KOKKOS_LAMBDA(Index i) { return static_cast<Part>(nodes.site(i / 3)[i % 3]); });
  }

 private:
  template <class T, class Value>
  Array<T> table(Index count, const Value& value) const {
    return tabulate<T>(system_.exec, "features::input", count, value);
  }

  template <class T>
  Array<T> filled(Index count, const T& value) const {
    return allocate_filled(system_.exec, "features::input", count, value);
  }

  template <class View>
  polychrome_array held(const View& array) {
    arrays_.emplace_back(array);
    return polychrome_device_array(type_of<typename View::non_const_value_type>(), length(array),
                                   array.data());
  }

  template <class View>
  polychrome_array on_host(const View& array) {
    using Value = typename View::non_const_value_type;
    const auto& copy = std::any_cast<const std::vector<Value>&>(
        arrays_.emplace_back(to_host(system_.exec, array)));
    return polychrome_host_array(type_of<Value>(), length(array), copy.data());
  }

  const System& system_;
  std::list<std::any> arrays_;
};

}  // namespace polychrome::bench
