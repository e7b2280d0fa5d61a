// The caller's arrays with their element types set aside, so that one compiled kernel reads all.
#pragma once

#include <memory>

#include <polychrome/core/array.hpp>

namespace polychrome {

/// Reads integers of 32 or 64 bits in a kernel. Unsigned ones from 2^63 up come out negative.
struct IndexReader {
  const void* data = nullptr;
  bool is_wide = true;
  bool is_signed = true;

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t operator()(Offset i) const {
    if (is_wide) return static_cast<const std::int64_t*>(data)[i];
    if (is_signed) return static_cast<const std::int32_t*>(data)[i];
    return static_cast<const std::uint32_t*>(data)[i];
  }
};

/// Any contiguous View of 32- or 64-bit integers on the device. Keeps a managed one alive.
class IndexArray {
 public:
  IndexArray() = default;

  template <class Data, class... Properties>
  IndexArray(const Kokkos::View<Data, Properties...>& view)
      : size_(static_cast<Offset>(view.extent(0))) {
    using View = Kokkos::View<Data, Properties...>;
    using Integer = typename View::non_const_value_type;
    static_assert(std::is_integral_v<Integer> && (sizeof(Integer) == 4 || sizeof(Integer) == 8),
                  "Offsets and columns must be integers of 32 or 64 bits.");
    static_assert(
        View::rank == 1 && !std::is_same_v<typename View::array_layout, Kokkos::LayoutStride>,
        "Offsets and columns must be contiguous Views of one dimension.");
    static_assert(Kokkos::SpaceAccessibility<Execution, typename View::memory_space>::accessible,
                  "The device cannot read this View. For host arrays, call matrix_from_host.");
    reader_ = {view.data(), sizeof(Integer) == 8, std::is_signed_v<Integer>};
    owner_ = std::make_shared<View>(view);
  }

  Offset size() const { return size_; }
  const IndexReader& reader() const { return reader_; }

  /// The same memory, which this object must outlive. Integer has the elements' width.
  template <class Integer>
  ConstArray<Integer> borrow() const {
    return ConstArray<Integer>(static_cast<const Integer*>(reader_.data), size_);
  }

 private:
  IndexReader reader_;
  Offset size_ = 0;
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
