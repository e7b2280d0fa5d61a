// How a job ends when an exception passes its Runtime. Each case is a run of its own.
#include <future>
#include <iostream>
#include <string>

#include <polychrome/comm/runtime.hpp>

namespace {

using namespace polychrome;

void run(const std::string& name) {
  const Runtime runtime;
  const Communicator& world = runtime.world();
  const auto fail_on_last = [&] {
    if (world.rank() == world.size() - 1) throw std::runtime_error("the cause");
  };
  if (name == "one") fail_on_last();
  if (name == "one-in-its-own-communicator") Communicator().all_or_none(fail_on_last);
  if (name == "all") world.all_or_none(fail_on_last);
  if (name == "funneled") std::async(std::launch::async, [&] { world.barrier(); }).get();
  world.barrier();
}

}  // namespace

int main(int argc, char** argv) {
  const std::string name = argc == 2 ? argv[1] : "";
  int level = 0;
  if (name == "funneled") MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &level);
  try {
    run(name);
  } catch (const std::exception& error) {
    std::cout << error.what() << '\n';
  }
  if (name == "funneled") MPI_Finalize();
  int finalised = 0;
  MPI_Finalized(&finalised);
  return finalised != 0 ? 0 : 7;
}
