#include <gmock/gmock.h>

#include <cmath>
#include <fstream>
#include <iterator>

#include <polychrome/core/error.hpp>
#include <polychrome/solver/plan.hpp>

namespace polychrome {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Options, TextReachesTheRightMemberAndReadsBack) {
  Options options;
  for (const auto& [name, value] : {std::pair("solver", "bicgstab"),
                                    {"preconditioner", "ilut"},
                                    {"tolerance", "1e-11"},
                                    {"max_iterations", "77"},
                                    {"ordering", "natural"},
                                    {"relaxation", "0.7"}}) {
    set_option(options, name, value);
    EXPECT_EQ(get_option(options, name), value);
  }
  EXPECT_EQ(options.solver, Method::bicgstab);
  EXPECT_EQ(options.preconditioner, Preconditioning::ilut);
  EXPECT_EQ(options.tolerance, 1e-11);
  EXPECT_EQ(options.max_iterations, 77);
  EXPECT_EQ(options.ordering, RowOrder::natural);
  EXPECT_EQ(options.relaxation, 0.7);
  set_option(options, "tolerance", "auto");
  EXPECT_FALSE(options.tolerance);
  EXPECT_EQ(name_of(Preconditioning::user), "user");
}

TEST(Options, ABadValueIsRefusedWithTheRangeAndChangesNothing) {
  Options options;
  for (const char* value : {"0", "1001", "-1", "2.5", "3x", "", " 3", "nan", "1e400"}) {
    EXPECT_THAT([&] { set_option(options, "restart", value); },
                ThrowsMessage<Error>(HasSubstr("restart must be 1 to 1000")));
  }
  EXPECT_EQ(options.restart, Options().restart);
  EXPECT_THROW(set_option(options, "relaxation", "2"), Error);
  EXPECT_THAT([&] { set_option(options, "solver", "qmr"); },
              ThrowsMessage<Error>(HasSubstr("auto, cg, gmres, bicgstab or minres")));
  EXPECT_THAT([&] { set_option(options, "tol", "1"); },
              ThrowsMessage<Error>(HasSubstr("tolerance")));
}

TEST(Options, MembersThatWereSetDirectlyAreChecked) {
  Options options;
  EXPECT_NO_THROW(check_options(options));
  options.tolerance = std::nan("");
  EXPECT_THAT([&] { check_options(options); }, ThrowsMessage<Error>(HasSubstr("tolerance")));
  EXPECT_THROW(check_options({static_cast<Method>(9)}), Error);
}

TEST(Options, PairsAndJsonSayTheSame) {
  const Options expected{.solver = Method::gmres,
                         .restart = 7,
                         .nested = {{"inner.smoother.fill", "2.5"}, {"inner.solver", "cg"}}};
  for (const char* text :
       {"solver=gmres restart=7 inner.solver=cg inner.smoother.fill=2.5",
        " solver = gmres,\r\n\trestart= 9;restart =7.0, inner.solver=cg, "
        "inner.smoother.fill=25e-1;",
        R"( {"solver": "gmres", "restart": 7, "inner": {"solver": "cg", "smoother.fill": 2.5}})"}) {
    Options options;
    set_options(options, text);
    EXPECT_EQ(list_options(options), list_options(expected)) << text;
  }
  EXPECT_EQ(get_option(expected, "inner.smoother.fill"), "2.5");
  EXPECT_EQ(get_option(expected, "coarse.preconditioner"), "direct");
}

TEST(Options, BadTextIsNamedAndChangesNothing) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"restart=7 solver", "\"solver\" has no value"},
           {"restart=7 solver cg", "\"solver\" has no value"},
           {"restart=7 smoothre.solver=cg", "Use smoother, coarse, inner, field0 or field1"},
           {"restart=7 coarse.restart=0", "coarse.restart must be 1 to 1000"},
           {"coarse.=1", "no option \"\""},
           {"inner.preconditioner=user", "only the outermost"},
           {"inner.inner.inner.inner.inner.restart=1", "at most 4 deep"},
           {R"({"inner": {"restart": 1}, "inner.restart": 2})", "given twice"},
           {R"({"a":)" + std::string(5000, '['), "too deeply"},
           {std::string(70'000, ' '), "64 KiB"}}) {
    Options options;
    const std::string_view given = text;
    EXPECT_THAT([&] { set_options(options, given); }, ThrowsMessage<Error>(HasSubstr(cause)));
    EXPECT_EQ(list_options(options), list_options({}));
  }
  EXPECT_THROW(check_options({.nested = {{"restart", "5"}}}), Error);
  EXPECT_THROW(check_options({.nested = {{"coarse.solver", "qmr"}}}), Error);
}

TEST(Options, TheTableOfMethodsNamesOnlyRealOnes) {
  for (const PreconditionerInfo& method : preconditioners()) {
    EXPECT_EQ(name_of(method.id), method.name);
    EXPECT_THAT(method_tree(Method::gmres, method.id, {}), HasSubstr(method.name));
  }
}

TEST(Options, TheManualListsTheTable) {
  std::ifstream file(OPTIONS_PAGE);
  const std::string page(std::istreambuf_iterator<char>(file), {});
  for (const auto& [name, allowed, help] : option_table()) {
    const auto row =
        message("| `", name, "` | ", get_option({}, name), " | ", allowed, " | ", help, " |");
    EXPECT_NE(page.find(row), std::string::npos) << row;
  }
}

TEST(Plan, KeepsWhatWasNamedAndKeepsLargeMatricesOffTheHost) {
  for (int bits = 0; bits < 8 * 4 * 11; ++bits) {
    const int fitness = bits % 4;
    const SystemTraits traits{true, fitness > 0, fitness > 1, fitness > 2, bits % 8 >= 4};
    const Options options{static_cast<Method>(bits / 8 % 4),
                          static_cast<Preconditioning>(bits / 32)};
    const auto plan = plan_for(options, traits);
    ASSERT_FALSE(plan.empty());
    for (const Stage& stage : plan) {
      EXPECT_NE(stage.method, Method::automatic);
      EXPECT_NE(stage.preconditioner, Preconditioning::automatic);
      EXPECT_TRUE(options.solver == Method::automatic || stage.method == options.solver);
      EXPECT_TRUE(options.preconditioner == Preconditioning::automatic
                      ? traits.fits_host_factors ||
                            !info_of(stage.preconditioner).has(Trait::runs_on_host)
                      : stage.preconditioner == options.preconditioner);
    }
  }
}

}  // namespace
}  // namespace polychrome
