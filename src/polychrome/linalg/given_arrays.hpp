// The caller's arrays with their element types set aside, so that one compiled kernel reads all.
#pragma once

#include <memory>

#include <polychrome/primitives/arrays.hpp>

namespace polychrome {

/// The primitives' span, for integers that may also be unsigned. Those from 2^63 up come out
/// negative.
class IndexReader : primitives::ConstIndices {
  using Span = primitives::ConstIndices;

 public:
  IndexReader() = default;

  template <class Integer>
  IndexReader(const Integer* first, Offset count)
      : Span(reinterpret_cast<const std::make_signed_t<Integer>*>(first), count),
        mask_(std::is_unsigned_v<Integer> && sizeof(Integer) == 4 ? 0xffffffff : ~Offset{0}) {}

  using Span::as;
  using Span::is_wide;
  using Span::size;

  /// Whether an Index can hold any value of the elements' type.
  bool fits_index() const { return !is_wide() && mask_ < 0; }

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t operator()(Offset i) const { return (*this)[i] & mask_; }

 private:
  /// Undoes the span's extension of the sign.
  Offset mask_ = ~Offset{0};
};

/// Any contiguous View of 32- or 64-bit integers on the device. Keeps a managed one alive.
class IndexArray {
 public:
  IndexArray() = default;

  template <class Data, class... Properties>
  IndexArray(const Kokkos::View<Data, Properties...>& view) {
    using View = Kokkos::View<Data, Properties...>;
    using Integer = typename View::non_const_value_type;
    static_assert(std::is_integral_v<Integer> && (sizeof(Integer) == 4 || sizeof(Integer) == 8),
                  "Offsets and columns must be integers of 32 or 64 bits.");
    static_assert(
        View::rank == 1 && !std::is_same_v<typename View::array_layout, Kokkos::LayoutStride>,
        "Offsets and columns must be contiguous Views of one dimension.");
    static_assert(Kokkos::SpaceAccessibility<Execution, typename View::memory_space>::accessible,
                  "The device cannot read this View. For host arrays, call matrix_from_host.");
    reader_ = {view.data(), static_cast<Offset>(view.extent(0))};
    owner_ = std::make_shared<View>(view);
  }

  Offset size() const { return reader_.size(); }
  const IndexReader& reader() const { return reader_; }

  /// The same memory, which this object must outlive. Integer has the elements' width.
  template <class Integer>
  ConstArray<Integer> borrow() const {
    return ConstArray<Integer>(reader_.as<Integer>(), size());
  }

 private:
  IndexReader reader_;
  std::shared_ptr<const void> owner_;
};

/// Reads values of any scalar type in a kernel. Does not keep them alive.
class ValueReader {
 public:
  ValueReader() = default;

  template <class Scalar>
  explicit ValueReader(const Array<const Scalar>& values)
      : data_(values.data()),
        size_(static_cast<Offset>(values.extent(0))),
        is_double_(std::is_same_v<Real<Scalar>, double>),
        is_complex_(is_complex<Scalar>) {}

  Offset size() const { return size_; }
  bool is_double() const { return is_double_; }

  KOKKOS_FORCEINLINE_FUNCTION Kokkos::complex<double> operator()(Offset i) const {
    if (is_complex_) return {number(2 * i), number(2 * i + 1)};
    return {number(i), 0.0};
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION double number(Offset i) const {
    return is_double_ ? static_cast<const double*>(data_)[i] : static_cast<const float*>(data_)[i];
  }

  const void* data_ = nullptr;
  Offset size_ = 0;
  bool is_double_ = true;
  bool is_complex_ = false;
};

}  // namespace polychrome
