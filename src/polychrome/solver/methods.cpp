#include <polychrome/core/error.hpp>
#include <polychrome/solver/methods.hpp>

namespace polychrome {
namespace {

std::string line_of(const std::string& head, const std::vector<const char*>& names,
                    const Options& options) {
  std::string line = head;
  for (const char* name : names) line += message(" ", name, "=", get_option(options, name));
  return line + '\n';
}

std::string tree_of(Method method, Preconditioning preconditioner, const Options& options,
                    const std::string& prefix, std::string indent) {
  std::string tree;
  if (method != Method::automatic) {
    std::vector<const char*> names{"tolerance", "absolute_tolerance", "max_iterations"};
    const KrylovInfo& krylov = info_of(method);
    names.insert(names.end(), krylov.options.begin(), krylov.options.end());
    tree = line_of(message(indent, prefix, "solver=", krylov.name, ":"), names, options);
    indent += "  ";
  }
  const PreconditionerInfo& info = info_of(preconditioner);
  tree += line_of(
      message(indent, prefix, "preconditioner=", info.name, info.options.empty() ? "" : ":"),
      info.options, options);
  for (const Part part : info.parts) {
    if (!is_named(part, options)) continue;
    const Options inside = options_of(part, options);
    tree += tree_of(inside.solver, inside.preconditioner, inside,
                    message(prefix, info_of(part).name, "."), indent + "  ");
  }
  return tree;
}

}  // namespace

const KrylovInfo& info_of(Method method) {
  return krylov_methods().at(static_cast<std::size_t>(method) - 1);
}

const PreconditionerInfo& info_of(Preconditioning preconditioner) {
  return preconditioners().at(static_cast<std::size_t>(preconditioner) - 1);
}

const PartInfo& info_of(Part part) {
  return parts().at(static_cast<std::size_t>(part));
}

bool is_named(Part part, const Options& options) {
  const auto names = [&](const char* option) {
    const auto found = options.nested.find(message(info_of(part).name, ".", option));
    return found != options.nested.end() && found->second != "auto";
  };
  // The first has no method of its own to fall back on, and the second's is for small levels.
  if (part == Part::inner) return true;
  if (part == Part::coarse && options.coarse_rows > Options().coarse_rows) return true;
  return !options.nested.empty() && (names("solver") || names("preconditioner"));
}

Options options_of(Part part, const Options& options) {
  const PartInfo& defaults = info_of(part);
  const std::string prefix = message(defaults.name, ".");
  Options own{.max_iterations = defaults.max_iterations};
  for (const auto& [name, value] : options.nested) {
    if (name.starts_with(prefix)) set_option(own, name.substr(prefix.size()), value);
  }
  if (own.solver == Method::automatic) own.solver = defaults.solver;
  if (own.preconditioner == Preconditioning::automatic)
    own.preconditioner = defaults.preconditioner;
  own.tolerance = own.tolerance.value_or(defaults.tolerance);
  return own;
}

bool wants_gmres(Preconditioning preconditioner, const Options& options) {
  const PreconditionerInfo& info = info_of(preconditioner);
  return info.has(Trait::wants_gmres) || std::ranges::any_of(info.parts, [&](Part part) {
           if (!is_named(part, options)) return false;
           const Options inside = options_of(part, options);
           // An exact solve inside is as linear and as symmetric as the matrix.
           return inside.solver != Method::automatic ||
                  (inside.preconditioner != Preconditioning::direct &&
                   wants_gmres(inside.preconditioner, inside));
         });
}

std::string method_tree(Method method, Preconditioning preconditioner, const Options& options) {
  return tree_of(method, preconditioner, options, "", "");
}

}  // namespace polychrome
