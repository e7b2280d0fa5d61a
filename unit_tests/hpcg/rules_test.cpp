// xhpcg's input, size rules and reports.
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <random>
#include <sstream>

#include <polychrome/core/error.hpp>

#include "process_grid.hpp"
#include "rating.hpp"
#include "report.hpp"

namespace hpcg {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

auto is_refused_with(const std::string& text) {
  return testing::ThrowsMessage<polychrome::Error>(HasSubstr(text));
}

CommandLine parse(std::vector<const char*> arguments) {
  arguments.insert(arguments.begin(), "xhpcg");
  CommandLine command_line =
      parse_command_line(static_cast<int>(arguments.size()), arguments.data());
  complete_parameters(command_line);
  return command_line;
}

std::string describe(const Parameters& parameters) {
  return polychrome::message(to_text(parameters.box), " ", parameters.run_seconds, " ",
                             to_text(parameters.ranks));
}

std::string from_dat(const std::string& text, Parameters parameters = {}) {
  apply_dat_file(text, parameters);
  return describe(parameters);
}

TEST(CommandLine, ReadsWhatTheReferenceReads) {
  EXPECT_EQ(describe(parse({"104", "96", "88", "60"}).parameters), "104x96x88 60 0x0x0");
  EXPECT_EQ(describe(parse({"--nx=64"}).parameters), "64x64x64 0 0x0x0");
  EXPECT_EQ(describe(parse({"--nx=24", "--nx", "064", "--ny=8", "--nz=32"}).parameters),
            "64x64x32 0 0x0x0");
  EXPECT_EQ(describe(parse({"32", "32", "32", "5", "--ny=48"}).parameters), "32x48x32 0 0x0x0");
  EXPECT_EQ(describe(parse({"--nz=16", "--rt=5", "--npx=1", "--npy=2", "--npz=3"}).parameters),
            "16x16x16 5 1x2x3");
}

TEST(CommandLine, SaysWhatItIgnoresOrRefuses) {
  EXPECT_THAT(parse({"--nx=16", "--b=1"}).notes, testing::ElementsAre(HasSubstr("'--b=1'")));
  EXPECT_THAT(parse({"16", "16", "16", "5"}).notes, testing::ElementsAre(HasSubstr("--rt=5")));
  EXPECT_THAT([] { parse({"--nx=6e4"}); }, is_refused_with("--nx takes a whole number"));
  EXPECT_THAT([] { parse({"--nx=99999999999"}); }, is_refused_with("'99999999999'"));
  EXPECT_THAT([] { parse({"--nx=16", "--rt=-1"}); }, is_refused_with("--rt"));
  EXPECT_THAT([] { parse({"--profile=best"}); }, is_refused_with("--profile"));
  EXPECT_THAT(parse({"--help"}).help, HasSubstr("--json"));
}

TEST(DatFile, IsReadHoweverItWasSaved) {
  for (const char* text :
       {"a\nb\n104 96 88\n60\n", "a\r\nb\r\n104 96 88\r\n60\r\n", "a\rb\r104 96 88\r60",
        "\xEF\xBB\xBF\n\n \t104\t96  88 # sizes\n\n60s timed\n\nA note\n",
        "1 2 3\n4\n104 96 88\n+60\n0 0 0\n"}) {
    EXPECT_EQ(from_dat(text), "104x96x88 60 0x0x0") << text;
  }
  EXPECT_EQ(from_dat("a\nb\n16 16 16\n"), "16x16x16 1800 0x0x0");
  EXPECT_EQ(from_dat("a\nb\n16 16 16\n0\n2 3 1\n"), "16x16x16 0 2x3x1");
  EXPECT_EQ(from_dat("a\nb\n16 16 16\n60\n", parse({"--nx=32", "--rt=7"}).parameters),
            "16x16x16 7 0x0x0");
}

TEST(DatFile, NamesWhatIsAmbiguous) {
  EXPECT_THAT([] { from_dat("a\nb\n104,104,104\n60\n"); }, is_refused_with("line 3"));
  EXPECT_THAT([] { from_dat("a\nb\n104 104\n60\n"); }, is_refused_with("only 2"));
  EXPECT_THAT([] { from_dat("a\nb\n16 16 16\n1,800\n"); }, is_refused_with("'1,800'"));
  EXPECT_THAT([] { from_dat("a\nb\n16 16 16\n1.8e3\n"); }, is_refused_with("line 4"));
  EXPECT_THAT([] { from_dat("104 104 104\n60\n"); }, is_refused_with("two lines of free text"));
  EXPECT_THAT([] { from_dat(std::string("\xFF\xFEH\0", 4)); }, is_refused_with("UTF-16"));
}

TEST(ProcessGrid, IsTheReferencesChoice) {
  const std::pair<int, const char*> choices[] = {
      {1, "1x1x1"},  {2, "2x1x1"},  {4, "2x2x1"},  {6, "2x3x1"},  {11, "11x1x1"}, {12, "2x3x2"},
      {16, "4x2x2"}, {18, "2x3x3"}, {24, "2x4x3"}, {30, "2x3x5"}, {48, "4x4x3"},  {96, "4x4x6"}};
  for (const auto& [ranks, shape] : choices) EXPECT_EQ(to_text(default_process_grid(ranks)), shape);
  for (int ranks = 1; ranks < 2000; ++ranks) ASSERT_EQ(default_process_grid(ranks).volume(), ranks);
}

TEST(ProcessGrid, ExplainsWhatItRefusesOrCannotCallOfficial) {
  const auto grid_for = [](const std::vector<const char*>& arguments) {
    return [=] { make_grid(parse(arguments).parameters, 4); };
  };
  EXPECT_THAT(grid_for({"16", "--npx=3", "--npy=1", "--npz=1"}), is_refused_with("3x1x1"));
  EXPECT_THAT(grid_for({"16", "--pz=1", "--zl=16", "--zu=16"}),
              is_refused_with("--pz must be below"));
  EXPECT_THAT(process_grid_objection({11, 1, 1}),
              AllOf(HasSubstr("8 times"), HasSubstr("10 or 12 ranks")));
  EXPECT_EQ(process_grid_objection({8, 1, 1}), "");
}

constexpr MemoryBudget eighty_gigabytes{84.4e9, 0.2e9, 32, true};

TEST(Automatic, FillsTheMemoryWithASizeThatRuns) {
  for (const Profile profile : {Profile::official, Profile::fast}) {
    for (const double bytes : {2e9, 6e9, 16e9, 24e9, 40e9, 64e9, 96e9, 141e9, 192e9, 288e9}) {
      const MemoryBudget budget{bytes, 0.2e9, 32, true, profile};
      const Triple ranks{3, 3, 3};
      const Triple box = choose_box(ranks, budget);
      EXPECT_NO_THROW(check_problem_size({ranks, box}, budget)) << bytes;
      EXPECT_GT(estimate_memory(box, ranks, budget), 0.85 * bytes) << to_text(box);
    }
  }
  EXPECT_EQ(choose_box({1, 1, 1}, eighty_gigabytes).x, 512);
  EXPECT_EQ(to_text(choose_box({1, 1, 1}, {1e3, 0, 8, false})), "16x16x16");
  EXPECT_THAT([] { parse({"--auto", "--nx=32"}); }, is_refused_with("--auto chooses the size"));
}

TEST(Automatic, FindsAnAllowedProcessGridIfThereIsOne) {
  const Parameters parameters = parse({"--auto"}).parameters;
  for (int ranks = 1; ranks <= 600; ++ranks) {
    bool exists = false;
    for (int x = 1; x <= ranks; ++x) {
      for (int y = 1; x * y <= ranks; ++y)
        exists = exists || (ranks % (x * y) == 0 && has_allowed_shape({x, y, ranks / x / y}));
    }
    const Triple grid = make_grid(parameters, ranks).ranks;
    EXPECT_EQ(grid.volume(), ranks);
    EXPECT_EQ(has_allowed_shape(grid), exists) << ranks;
  }
  EXPECT_EQ(to_text(make_grid(parameters, 4).ranks), "2x2x1");
  EXPECT_EQ(
      to_text(make_grid(parse({"--auto", "--npx=4", "--npy=1", "--npz=1"}).parameters, 4).ranks),
      "4x1x1");
}

auto checking(const Triple& box, const MemoryBudget& budget = eighty_gigabytes) {
  return [=] { check_problem_size({{1, 1, 1}, box}, budget); };
}

TEST(ProblemSize, NamesTheCauseAndTheNearestSizes) {
  EXPECT_NO_THROW(checking({512, 512, 288})());
  EXPECT_NO_THROW(checking({440, 440, 424})());
  EXPECT_THAT(checking({20, 16, 16}), is_refused_with("multiple of 8"));
  EXPECT_THAT(checking({20, 16, 16}), is_refused_with("16x16x16 and 24x16x16"));
  EXPECT_THAT(checking({256, 16, 64}), is_refused_with("is 256x32x64"));
  EXPECT_THAT(checking({512, 512, 512}), is_refused_with("GB of GPU memory"));
  EXPECT_THAT(checking({16, 16, 16}, {1e6, 0, 8, false}), is_refused_with("No size fits"));
}

TEST(ProblemSize, EverySuggestedSizeWorks) {
  std::mt19937 random(1);
  const auto side = [&] {
    return static_cast<GlobalIndex>(16 + random() % (1U << (4 + random() % 27)));
  };
  int suggestions = 0;
  for (int trial = 0; trial < 200; ++trial) {
    try {
      checking({side(), side(), side()})();
    } catch (const polychrome::Error& error) {
      const std::string text = error.what();
      std::istringstream advice(text.substr(text.find("nearest")));
      for (std::string word; advice >> word;) {
        Triple size;
        char times = 0;
        if (!(std::istringstream(word) >> size.x >> times >> size.y >> times >> size.z)) continue;
        ++suggestions;
        EXPECT_NO_THROW(checking(size)()) << text;
      }
    }
  }
  EXPECT_GT(suggestions, 190);
}

/// Three ranks of 16x24x16, with one set of 50 iterations that took a second.
Record valid_record() {
  Record record;
  record.grid = {{3, 1, 1}, {16, 24, 16}};
  record.spectral.passed = record.reached_reference_residual = true;
  record.iterations_per_set = 50;
  record.set_residuals = {1e-20};
  record.seconds.total = 1;
  return record;
}

TEST(Report, HasTheCountsOfTheReferenceImplementation) {
  const std::string report = benchmark_report(valid_record());
  for (const char* line :
       {"::Number of Equations=18432\n", "::Number of Nonzero Terms=457240\n",
        "::Number of Nonzero Terms=448\n", "::Total memory used for data (Gbytes)=0.0132008\n",
        "::Bytes per equation (Total memory / Number of Equations)=716.19\n",
        "::Memory used for linear system and CG (Gbytes)=0.0116123\n", "::Memory used=0.00139098\n",
        "::Memory used=0.00017504\n", "::Memory used=2.2508e-05\n", "::Raw DDOT=5.56646e+06\n",
        "::Raw WAXPBY=5.56646e+06\n", "::Raw SpMV=4.66385e+07\n", "::Raw MG=2.5761e+08\n",
        "::Total=3.15381e+08\n"}) {
    EXPECT_THAT(report, HasSubstr(line));
  }
  // Its rates in GB/s, times its seconds.
  EXPECT_NEAR(Rating(valid_record()).bytes_read / 1e9, 17.8016 * 0.10939, 1e-4);
  EXPECT_NEAR(Rating(valid_record()).bytes_written / 1e9, 4.11596 * 0.10939, 1e-4);
}

TEST(Report, ChargesExtraIterationsAndATenthOfTheSetUp) {
  Record record = valid_record();
  const double plain = Rating(record).gflops;
  record.setup_seconds = 4;
  record.optimise_seconds = 6;
  EXPECT_DOUBLE_EQ(Rating(record).gflops, plain / 2);
  EXPECT_DOUBLE_EQ(Rating(record).historical_gflops, plain / 1.6);
  record = valid_record();
  record.iterations_per_set = 100;
  record.seconds.total = 2;
  EXPECT_NEAR(Rating(record).gflops / plain, 0.5, 0.001);
}

TEST(Report, SaysInEveryFormWhyAFastOrCompressedRunIsNotOfficial) {
  Record fast = valid_record();
  fast.seconds.total = official_seconds;
  Record compressed = fast;
  fast.profile = parse({"16", "--profile", "fast"}).parameters.profile;
  compressed.compressible = true;
  for (const auto& [record, cause] :
       {std::pair(fast, "single precision"), {compressed, "Compressible memory"}}) {
    const auto says_so = AllOf(HasSubstr("not an official"), HasSubstr(cause));
    EXPECT_THAT(benchmark_report(record), AllOf(says_so, Not(HasSubstr("upload"))));
    EXPECT_THAT(summary(record), says_so);
    EXPECT_THAT(nlohmann::json::parse(json_report(record))["reasons_not_official"].dump(),
                HasSubstr(cause));
  }
  EXPECT_EQ(nlohmann::json::parse(json_report(fast))["profile"], "fast");
}

TEST(Report, IsOfficialOnlyIfTheRunFillsAQuarterOfTheMemory) {
  for (const bool quick_path : {false, true}) {
    Record record = valid_record();
    record.quick_path = quick_path;
    record.seconds.total = quick_path ? 1 : official_seconds;
    record.installed_bytes = 80e9;
    record.filled_bytes = 20e9;
    EXPECT_THAT(benchmark_report(record), HasSubstr("upload"));
    EXPECT_THAT(summary(record) + json_report(record), Not(HasSubstr("quarter")));

    record.filled_bytes = 19.999e9;
    const auto says_why =
        AllOf(HasSubstr("a quarter of the memory"), HasSubstr("24.9% of 80.0 GB"));
    for (const std::string& text : {benchmark_report(record), summary(record)}) {
      EXPECT_THAT(text, AllOf(HasSubstr("not an official"), says_why, Not(HasSubstr("upload")),
                              Not(HasSubstr("are official"))));
    }
    EXPECT_THAT(nlohmann::json::parse(json_report(record))["reasons_not_official"].dump(),
                says_why);
  }
}

TEST(Report, GivesOneVerdictInEveryForm) {
  Record record = valid_record();
  EXPECT_THAT(benchmark_report(record),
              HasSubstr("::HPCG result is VALID with a GFLOP/s rating of="));
  EXPECT_THAT(summary(record), HasSubstr("\nVALID"));
  EXPECT_EQ(nlohmann::json::parse(json_report(record))["valid"], true);

  record.seconds.total = 1800;
  EXPECT_THAT(benchmark_report(record), HasSubstr("Please upload"));
  record.grid.ranks = {11, 1, 1};
  EXPECT_THAT(benchmark_report(record),
              AllOf(HasSubstr("not an official"), Not(HasSubstr("upload"))));

  record.symmetry.multigrid_departure = std::nan("");
  record.set_residuals = {0, 1};
  EXPECT_THAT(benchmark_report(record), HasSubstr("::HPCG result is=INVALID."));
  EXPECT_THAT(summary(record), HasSubstr("INVALID. Failed tests: symmetry, reproducibility"));
  EXPECT_EQ(nlohmann::json::parse(json_report(record))["valid"], false);
}

}  // namespace
}  // namespace hpcg
