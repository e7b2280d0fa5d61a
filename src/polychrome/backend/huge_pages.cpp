// The part of memory.hpp that needs no Kokkos, which the file readers use too.
#include <sys/mman.h>

#include <memory>

#include <polychrome/backend/memory.hpp>

namespace polychrome {

void prefer_huge_pages(void* data, std::size_t bytes) {
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  if (std::align(huge_page, huge_page, data, bytes) != nullptr) {
    madvise(data, bytes / huge_page * huge_page, MADV_HUGEPAGE);
  }
}

}  // namespace polychrome
