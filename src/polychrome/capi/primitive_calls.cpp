// The entry points for the sparse primitives.
#include <polychrome/capi/primitive_arguments.hpp>

using namespace polychrome;
using namespace polychrome::capi;
using namespace polychrome::primitives;

namespace {

/// What a stage leaves for later ones, behind a handle.
template <class State>
struct Staged : Object {
  Staged(SharedContext owner, State first) : context(std::move(owner)), state(std::move(first)) {}

  SharedContext context;
  State state;
};

struct Analysis : Staged<TriangularAnalysis> {
  using Handle = polychrome_analysis;
  static constexpr const char* kind = "analysis";
  using Staged::Staged;
};

struct Nonzeros : Staged<NonzeroMap> {
  using Handle = polychrome_nonzeros;
  static constexpr const char* kind = "nonzeros";
  using Staged::Staged;
};

/// Throws the exception that is being handled, with its status if it is one of the primitives'.
[[noreturn]] void refuse() {
  try {
    throw;
  } catch (const ArgumentError& error) {
    throw Refusal(status_of(error.fault()), error.what());
  } catch (const DeviceError&) {
    throw;
  } catch (const Error& error) {
    if (is_out_of_memory(error)) throw;
    throw Refusal(POLYCHROME_BAD_DATA, error.what());
  }
}

template <class Body>
void with_statuses(const Body& body) {
  try {
    body();
  } catch (...) {
    refuse();
  }
}

/// The whole of an entry point that takes a context. `body` gets its execution space instance.
template <class Arguments, class Body>
polychrome_status enqueue(const char* name, const Arguments& arguments, polychrome_context handle,
                          const Body& body) {
  return guard(name, arguments, [&] {
    const auto context = look_up<Context>(handle);
    with_statuses([&] { body(context->queue().exec); });
  });
}

/// The whole of a first stage. `make` gets the instance, and returns the state.
template <class Kind, class Arguments, class Make>
polychrome_status first_stage(const char* name, const Arguments& arguments,
                              polychrome_context handle, typename Kind::Handle* made,
                              const Make& make) {
  return guard(name, arguments, [&] {
    const auto context = look_up<Context>(handle);
    check_given(made, Kind::kind);
    with_statuses(
        [&] { hand_out(std::make_shared<Kind>(context, make(context->queue().exec)), made); });
  });
}

/// The whole of a later stage. `body` gets the state.
template <class Kind, class Arguments, class Body>
polychrome_status later_stage(const char* name, const Arguments& arguments,
                              typename Kind::Handle handle, const Body& body) {
  return guard(name, arguments, [&] {
    const auto self = look_up<Kind>(handle);
    self->context->enter();
    with_statuses([&] { body(self->state); });
  });
}

void write_zero_pivot(const TriangularAnalysis& analysis, PivotOf work,
                      const polychrome_array& row) {
  deliver(
      row, "row", [&] { return analysis.zero_pivot(work); },
      [&](const Indices& element) { analysis.zero_pivot(work, element); });
}

/// The pattern to transpose.
CsrPattern source_of(const polychrome_sparse* from, const polychrome_sparse* to) {
  check_same_size(from, "from", to, "to");
  check_same_base(from->base, to->base);
  if (is_csr(*from) != is_csr(*to)) return lines_of(*from);
  throw Refusal(POLYCHROME_BAD_VALUE, "Of from and to, one must be CSR and the other CSC.");
}

}  // namespace

polychrome_status polychrome_ilu0_workspace_size(polychrome_context context,
                                                 const polychrome_sparse* a, int64_t* bytes) {
  return enqueue(POLYCHROME_CALL(context, a, bytes), context, [&](const Execution& /*exec*/) {
    const CsrPattern pattern = lines_of(as_csr(described(a, "a")));
    check_shape(pattern);
    check_scalar_type(a->values.type, "values");
    check_given(bytes, "bytes");
    *bytes = static_cast<int64_t>(
        TriangularAnalysis::workspace_bytes(a->rows, pattern.entries(), size_of(a->values.type)));
  });
}

polychrome_status polychrome_ilu0_analyse(polychrome_context context, const polychrome_sparse* a,
                                          polychrome_analysis* analysis) {
  const auto body = [&](const Execution& exec) {
    return TriangularAnalysis(exec, lines_of(as_csr(described(a, "a"))));
  };
  return first_stage<Analysis>(POLYCHROME_CALL(context, a, analysis), context, analysis, body);
}

polychrome_status polychrome_triangular_analyse(polychrome_context context,
                                                const polychrome_sparse* a,
                                                polychrome_triangle triangle,
                                                polychrome_analysis* analysis) {
  const auto body = [&](const Execution& exec) {
    return TriangularAnalysis(exec, lines_of(as_csr(described(a, "a"))), from_c(triangle));
  };
  return first_stage<Analysis>(POLYCHROME_CALL(context, a, triangle, analysis), context, analysis,
                               body);
}

polychrome_status polychrome_analysis_add(polychrome_analysis analysis,
                                          polychrome_triangle triangle) {
  return later_stage<Analysis>(POLYCHROME_CALL(analysis, triangle), analysis,
                               [&](TriangularAnalysis& self) { self.add(from_c(triangle)); });
}

polychrome_status polychrome_analysis_destroy(polychrome_analysis analysis) {
  return guard(POLYCHROME_CALL(analysis), [&] { destroy<Analysis>(analysis); });
}

polychrome_status polychrome_ilu0_factor(polychrome_analysis analysis, polychrome_array values,
                                         const polychrome_boost* boost,
                                         const polychrome_array* workspace) {
  const auto body = [&](TriangularAnalysis& self) {
    const auto factor = [&](const auto& entries) {
      std::optional<Boost<ScalarOf<decltype(entries)>>> lift;
      if (boost != nullptr) {
        lift = {boost->threshold, value_like(entries, boost->value, "boost.value")};
      }
      self.factor_ilu0(entries, lift, workspace_of(workspace));
    };
    with_values(factor, Named{values, "values"});
  };
  return later_stage<Analysis>(POLYCHROME_CALL(analysis, values, boost, workspace), analysis, body);
}

polychrome_status polychrome_ilu0_zero_pivot(polychrome_analysis analysis, polychrome_array row) {
  const auto body = [&](TriangularAnalysis& self) { write_zero_pivot(self, PivotOf::ilu0, row); };
  return later_stage<Analysis>(POLYCHROME_CALL(analysis, row), analysis, body);
}

polychrome_status polychrome_triangular_solve(polychrome_analysis analysis,
                                              polychrome_triangle triangle,
                                              polychrome_diagonal diagonal, const void* alpha,
                                              polychrome_array values, polychrome_array b,
                                              polychrome_array x) {
  const auto body = [&](TriangularAnalysis& self) {
    const auto solve = [&](const auto& entries, const auto& in, const auto& out) {
      self.solve(from_c(triangle), from_c(diagonal), entries, in, out,
                 value_like(out, alpha, "alpha"));
    };
    with_values(solve, Named{values, "values"}, Named{b, "b"}, Named{x, "x"});
  };
  return later_stage<Analysis>(POLYCHROME_CALL(analysis, triangle, diagonal, alpha, values, b, x),
                               analysis, body);
}

polychrome_status polychrome_triangular_zero_pivot(polychrome_analysis analysis,
                                                   polychrome_array row) {
  const auto body = [&](TriangularAnalysis& self) { write_zero_pivot(self, PivotOf::solve, row); };
  return later_stage<Analysis>(POLYCHROME_CALL(analysis, row), analysis, body);
}

polychrome_status polychrome_nonzeros_create(polychrome_context context,
                                             const polychrome_dense* dense,
                                             const polychrome_sparse* sparse, int64_t* entries,
                                             polychrome_nonzeros* nonzeros) {
  const auto body = [&](const Execution& exec) {
    check_same_size(dense, "dense", sparse, "sparse");
    check_given(entries, "entries");
    std::optional<NonzeroMap> map;
    const auto count = [&](const auto& elements) {
      map.emplace(exec, dense_of<const ScalarOf<decltype(elements)>>(*dense, elements),
                  from_c(sparse->format), indices_of(sparse->offsets, "offsets"), sparse->base);
    };
    with_values(count, Named{dense->values, "dense.values"});
    *entries = map->entries();
    return std::move(*map);
  };
  return first_stage<Nonzeros>(POLYCHROME_CALL(context, dense, sparse, entries, nonzeros), context,
                               nonzeros, body);
}

polychrome_status polychrome_nonzeros_fill(polychrome_nonzeros nonzeros,
                                           const polychrome_dense* dense, polychrome_array indices,
                                           polychrome_array values) {
  const auto body = [&](NonzeroMap& self) {
    const auto fill = [&](const auto& elements, const auto& entries) {
      self.fill(dense_of<const ScalarOf<decltype(elements)>>(*dense, elements),
                indices_of(indices, "indices"), entries);
    };
    with_values(fill, Named{described(dense, "dense").values, "dense.values"},
                Named{values, "values"});
  };
  return later_stage<Nonzeros>(POLYCHROME_CALL(nonzeros, dense, indices, values), nonzeros, body);
}

polychrome_status polychrome_nonzeros_destroy(polychrome_nonzeros nonzeros) {
  return guard(POLYCHROME_CALL(nonzeros), [&] { destroy<Nonzeros>(nonzeros); });
}

polychrome_status polychrome_dense_to_sparse(polychrome_context context,
                                             const polychrome_dense* dense,
                                             const polychrome_sparse* sparse,
                                             polychrome_array count) {
  const auto body = [&](const Execution& exec) {
    check_same_size(dense, "dense", sparse, "sparse");
    const auto convert = [&](const auto& elements, const auto& entries) {
      using Scalar = ScalarOf<decltype(elements)>;
      const auto from = dense_of<const Scalar>(*dense, elements);
      const auto to = compressed_of<Scalar>(*sparse, entries);
      deliver(
          count, "count", [&] { return dense_to_sparse(exec, from, to); },
          [&](const Indices& element) { dense_to_sparse(exec, from, to, element); });
    };
    with_values(convert, Named{dense->values, "dense.values"},
                Named{sparse->values, "sparse.values"});
  };
  return enqueue(POLYCHROME_CALL(context, dense, sparse, count), context, body);
}

polychrome_status polychrome_sparse_to_dense(polychrome_context context,
                                             const polychrome_sparse* sparse,
                                             const polychrome_dense* dense) {
  return enqueue(POLYCHROME_CALL(context, sparse, dense), context, [&](const Execution& exec) {
    check_same_size(sparse, "sparse", dense, "dense");
    const auto convert = [&](const auto& entries, const auto& elements) {
      using Scalar = ScalarOf<decltype(entries)>;
      sparse_to_dense(exec, compressed_of<const Scalar>(*sparse, entries),
                      dense_of<Scalar>(*dense, elements));
    };
    with_values(convert, Named{sparse->values, "sparse.values"},
                Named{dense->values, "dense.values"});
  });
}

polychrome_status polychrome_csr_count_blocks(polychrome_context context,
                                              const polychrome_sparse* csr,
                                              const polychrome_bsr* bsr, int64_t* blocks) {
  return enqueue(POLYCHROME_CALL(context, csr, bsr, blocks), context, [&](const Execution& exec) {
    check_same_size(csr, "csr", bsr, "bsr");
    check_given(blocks, "blocks");
    *blocks = count_blocks(exec, lines_of(as_csr(*csr)), block_format_of(*bsr),
                           indices_of(bsr->offsets, "bsr.offsets"));
  });
}

polychrome_status polychrome_csr_to_bsr(polychrome_context context, const polychrome_sparse* csr,
                                        const polychrome_bsr* bsr) {
  return enqueue(POLYCHROME_CALL(context, csr, bsr), context, [&](const Execution& exec) {
    check_same_size(csr, "csr", bsr, "bsr");
    const auto convert = [&](const auto& entries, const auto& blocks) {
      csr_to_bsr(exec, lines_of(as_csr(*csr)), entries, block_format_of(*bsr),
                 indices_of(bsr->offsets, "bsr.offsets"), indices_of(bsr->indices, "bsr.indices"),
                 blocks);
    };
    with_values(convert, Named{csr->values, "csr.values"}, Named{bsr->values, "bsr.values"});
  });
}

polychrome_status polychrome_bsr_count_entries(polychrome_context context,
                                               const polychrome_bsr* bsr, int64_t* entries) {
  return enqueue(POLYCHROME_CALL(context, bsr, entries), context, [&](const Execution& exec) {
    check_given(entries, "entries");
    *entries = count_entries(exec, blocks_of(described(bsr, "bsr")));
  });
}

polychrome_status polychrome_bsr_to_csr(polychrome_context context, const polychrome_bsr* bsr,
                                        const polychrome_sparse* csr) {
  return enqueue(POLYCHROME_CALL(context, bsr, csr), context, [&](const Execution& exec) {
    check_same_size(bsr, "bsr", csr, "csr");
    const auto convert = [&](const auto& blocks, const auto& entries) {
      bsr_to_csr(exec, blocks_of(*bsr), blocks, indices_of(csr->offsets, "offsets"),
                 indices_of(csr->indices, "indices"), entries, csr->base);
    };
    with_values(convert, Named{bsr->values, "bsr.values"},
                Named{as_csr(*csr).values, "csr.values"});
  });
}

polychrome_status polychrome_bsr_multiply(polychrome_context context, const polychrome_bsr* a,
                                          const void* alpha, polychrome_array x, const void* beta,
                                          polychrome_array y) {
  const auto body = [&](const Execution& exec) {
    const auto multiply = [&](const auto& blocks, const auto& in, const auto& out) {
      bsr_multiply(exec, blocks_of(*a), blocks, in, out, value_like(out, alpha, "alpha"),
                   value_like(out, beta, "beta"));
    };
    with_values(multiply, Named{described(a, "a").values, "a.values"}, Named{x, "x"},
                Named{y, "y"});
  };
  return enqueue(POLYCHROME_CALL(context, a, alpha, x, beta, y), context, body);
}

polychrome_status polychrome_bsr_pad_diagonal(polychrome_context context, const polychrome_bsr* a,
                                              const void* value) {
  return enqueue(POLYCHROME_CALL(context, a, value), context, [&](const Execution& exec) {
    const auto pad = [&](const auto& blocks) {
      bsr_pad_diagonal(exec, blocks_of(*a), blocks, value_like(blocks, value, "value"));
    };
    with_values(pad, Named{described(a, "a").values, "a.values"});
  });
}

polychrome_status polychrome_scatter(polychrome_context context, int base, polychrome_array indices,
                                     polychrome_array values, polychrome_array dense) {
  const auto body = [&](const Execution& exec) {
    const auto from = elements_of<ConstElements>(values, "values");
    const auto to = elements_of<Elements>(dense, "dense");
    check_same_type(dense, values.type, "dense", "values");
    scatter_vector(exec, indices_of(indices, "indices"), from, to, base);
  };
  return enqueue(POLYCHROME_CALL(context, base, indices, values, dense), context, body);
}

polychrome_status polychrome_gather(polychrome_context context, int base, polychrome_array indices,
                                    polychrome_array values, polychrome_array dense) {
  const auto body = [&](const Execution& exec) {
    const auto from = elements_of<ConstElements>(dense, "dense");
    const auto to = elements_of<Elements>(values, "values");
    check_same_type(values, dense.type, "values", "dense");
    gather_vector(exec, indices_of(indices, "indices"), to, from, base);
  };
  return enqueue(POLYCHROME_CALL(context, base, indices, values, dense), context, body);
}

polychrome_status polychrome_compress_rows(polychrome_context context, int64_t rows, int base,
                                           polychrome_array row_indices,
                                           polychrome_array row_offsets) {
  const auto body = [&](const Execution& exec) {
    compress_rows(exec, rows, indices_of(row_indices, "row_indices"),
                  indices_of(row_offsets, "row_offsets"), base);
  };
  return enqueue(POLYCHROME_CALL(context, rows, base, row_indices, row_offsets), context, body);
}

polychrome_status polychrome_expand_rows(polychrome_context context, int64_t rows, int base,
                                         polychrome_array row_offsets,
                                         polychrome_array row_indices) {
  const auto body = [&](const Execution& exec) {
    expand_rows(exec, rows, indices_of(row_offsets, "row_offsets"),
                indices_of(row_indices, "row_indices"), base);
  };
  return enqueue(POLYCHROME_CALL(context, rows, base, row_offsets, row_indices), context, body);
}

polychrome_status polychrome_coo_to_sparse(polychrome_context context, const polychrome_coo* coo,
                                           const polychrome_sparse* sparse) {
  return enqueue(POLYCHROME_CALL(context, coo, sparse), context, [&](const Execution& exec) {
    check_same_size(coo, "coo", sparse, "sparse");
    check_same_base(coo->base, sparse->base);
    auto triplets = triplets_of<CooPattern>(*coo);
    if (!is_csr(*sparse)) {
      std::swap(triplets.rows, triplets.columns);
      std::swap(triplets.row_indices, triplets.column_indices);
    }
    const auto convert = [&](const auto& in, const auto& out) {
      coo_to_csr(exec, triplets, in, indices_of(sparse->offsets, "offsets"),
                 indices_of(sparse->indices, "indices"), out);
    };
    with_values(convert, Named{coo->values, "coo.values"}, Named{sparse->values, "sparse.values"});
  });
}

polychrome_status polychrome_sparse_sort(polychrome_context context, const polychrome_sparse* a) {
  return enqueue(POLYCHROME_CALL(context, a), context, [&](const Execution& exec) {
    const auto pattern = lines_of<MutableCsrPattern>(described(a, "a"));
    with_values([&](const auto& entries) { sort_csr(exec, pattern, entries); },
                Named{a->values, "values"});
  });
}

polychrome_status polychrome_sparse_sort_pattern(polychrome_context context,
                                                 const polychrome_sparse* a,
                                                 const polychrome_array* permutation) {
  return enqueue(POLYCHROME_CALL(context, a, permutation), context, [&](const Execution& exec) {
    sort_csr_pattern(exec, lines_of<MutableCsrPattern>(described(a, "a")),
                     permutation_of(permutation));
  });
}

polychrome_status polychrome_coo_sort(polychrome_context context, const polychrome_coo* a,
                                      polychrome_order order) {
  return enqueue(POLYCHROME_CALL(context, a, order), context, [&](const Execution& exec) {
    const auto pattern = triplets_of(described(a, "a"));
    with_values([&](const auto& entries) { sort_coo(exec, pattern, from_c(order), entries); },
                Named{a->values, "values"});
  });
}

polychrome_status polychrome_coo_sort_pattern(polychrome_context context, const polychrome_coo* a,
                                              polychrome_order order,
                                              const polychrome_array* permutation) {
  const auto body = [&](const Execution& exec) {
    sort_coo_pattern(exec, triplets_of(described(a, "a")), from_c(order),
                     permutation_of(permutation));
  };
  return enqueue(POLYCHROME_CALL(context, a, order, permutation), context, body);
}

polychrome_status polychrome_sparse_convert(polychrome_context context,
                                            const polychrome_sparse* from,
                                            const polychrome_sparse* to) {
  return enqueue(POLYCHROME_CALL(context, from, to), context, [&](const Execution& exec) {
    const CsrPattern source = source_of(from, to);
    const auto convert = [&](const auto& in, const auto& out) {
      csr_to_csc(exec, source, in, indices_of(to->offsets, "to.offsets"),
                 indices_of(to->indices, "to.indices"), out);
    };
    with_values(convert, Named{from->values, "from.values"}, Named{to->values, "to.values"});
  });
}

polychrome_status polychrome_sparse_convert_pattern(polychrome_context context,
                                                    const polychrome_sparse* from,
                                                    const polychrome_sparse* to,
                                                    const polychrome_array* permutation) {
  const auto body = [&](const Execution& exec) {
    const CsrPattern source = source_of(from, to);
    csr_to_csc_pattern(exec, source, indices_of(to->offsets, "to.offsets"),
                       indices_of(to->indices, "to.indices"), permutation_of(permutation));
  };
  return enqueue(POLYCHROME_CALL(context, from, to, permutation), context, body);
}
