#include <polychrome/solver/environment.hpp>
#include <polychrome/solver/shared_options.hpp>

namespace polychrome {

Options broadcast_options(const Communicator& comm, const Options& options) {
  if (comm.size() == 1) return options;
  std::string text;
  for (const auto& [name, value] : list_options(options))
    text.append(name).append("=").append(value).append(" ");
  Options shared;
  set_options(shared, comm.broadcast_text(text));
  return shared;
}

void check_options(const Communicator& comm, const Options& options) {
  comm.all_or_none([&] { check_options(options); });
  if (comm.size() == 1) return;
  const Options on_rank_0 = broadcast_options(comm, options);
  comm.all_or_none([&] {
    for (const Options* listed : {&options, &on_rank_0}) {
      for (const auto& [name, value] : list_options(*listed)) {
        const std::string here = get_option(options, name);
        const std::string there = get_option(on_rank_0, name);
        if (here == there) continue;
        throw Error(message("The option ", name, " is ", there, " on rank 0, but ", here,
                            " on rank ", comm.rank(), "."));
      }
    }
  });
}

Options with_environment(const Communicator& comm, Options options) {
  check_options(comm, options);
  comm.all_or_none([&] {
    if (comm.rank() == 0) set_options_from_environment(options);
  });
  return broadcast_options(comm, options);
}

}  // namespace polychrome
