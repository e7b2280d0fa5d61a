// A few vectors of one length, which an operator takes together to read its matrix only once.
#pragma once

#include <vector>

#include <polychrome/core/array.hpp>

namespace polychrome {

/// The most columns of a Block. With more, a GPU thread's sums would not fit its registers.
inline constexpr int block_width = 8;

/// It owns nothing, and a kernel can hold it. The columns may lie anywhere.
template <class T>
struct Block {
  T* columns[block_width] = {};
  int count = 0;
  Index length = 0;

  Block() = default;
  template <class Element>
  Block(const Array<Element>& vector) {
    append(vector);
  }

  template <class Element>
  void append(const Array<Element>& vector) {
    columns[count++] = vector.data();
    length = polychrome::length(vector);
  }

  Array<T> operator[](int column) const { return Array<T>(columns[column], length); }

  Block<const T> as_const() const {
    Block<const T> same;
    for (int column = 0; column < count; ++column) same.append((*this)[column]);
    return same;
  }
};

/// T is not deduced from this type.
template <class T>
using ConstBlock = Block<std::add_const_t<T>>;

/// Owns the vectors of a Block. It has one until more are needed.
template <class T>
class BlockStorage {
 public:
  BlockStorage() = default;
  BlockStorage(const Array<T>& first) : vectors_{first} {}

  /// Adds vectors of zeros, until there are `count`.
  void reserve(const Execution& exec, int count) {
    while (std::ssize(vectors_) < count) {
      vectors_.push_back(allocate_filled(exec, "polychrome::block", length(vectors_[0]), T{0}));
    }
  }

  bool is_empty() const { return vectors_.empty(); }
  const Array<T>& operator[](int column) const { return vectors_[column]; }

  Block<T> first(int count) const {
    Block<T> block;
    for (int column = 0; column < count; ++column) block.append(vectors_[column]);
    return block;
  }

 private:
  std::vector<Array<T>> vectors_;
};

}  // namespace polychrome
