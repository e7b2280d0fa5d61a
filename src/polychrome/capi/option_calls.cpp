// The entry points for options.
#include <polychrome/capi/arguments.hpp>
#include <polychrome/capi/objects.hpp>
#include <polychrome/io/option_text.hpp>

using namespace polychrome::capi;

namespace {

std::string value_of(const OptionSet& set, const char* name) {
  check_given(name, "name");
  std::string value;
  blame(POLYCHROME_UNKNOWN_OPTION, [&] { value = polychrome::get_option(set.options, name); });
  return value;
}

void set_value(OptionSet& set, const char* name, const char* value) {
  // Reading the option first tells an unknown name from a bad value.
  value_of(set, name);
  check_given(value, "value");
  blame(POLYCHROME_BAD_VALUE, [&] { polychrome::set_option(set.options, name, value); });
}

}  // namespace

polychrome_status polychrome_options_create(polychrome_options* options) {
  return guard(POLYCHROME_CALL(options), [&] {
    check_given(options, "options");
    hand_out(std::make_shared<OptionSet>(), options);
  });
}

polychrome_status polychrome_options_destroy(polychrome_options options) {
  return guard(POLYCHROME_CALL(options), [&] { destroy<OptionSet>(options); });
}

polychrome_status polychrome_options_set(polychrome_options options, const char* name,
                                         const char* value) {
  return guard(POLYCHROME_CALL(options, name, value),
               [&] { set_value(*look_up<OptionSet>(options), name, value); });
}

polychrome_status polychrome_options_set_number(polychrome_options options, const char* name,
                                                double value) {
  return guard(POLYCHROME_CALL(options, name, value), [&] {
    set_value(*look_up<OptionSet>(options), name, polychrome::io::text_of(value).c_str());
  });
}

polychrome_status polychrome_options_parse(polychrome_options options, const char* text) {
  return guard(POLYCHROME_CALL(options, text), [&] {
    const auto self = look_up<OptionSet>(options);
    check_given(text, "text");
    blame(POLYCHROME_BAD_VALUE, [&] { polychrome::set_options(self->options, text); });
  });
}

polychrome_status polychrome_options_read(polychrome_options options, const char* path) {
  return guard(POLYCHROME_CALL(options, path), [&] {
    const auto self = look_up<OptionSet>(options);
    check_given(path, "path");
    blame(POLYCHROME_BAD_FILE, [&] { polychrome::read_options(self->options, path); });
  });
}

polychrome_status polychrome_options_get(polychrome_options options, const char* name,
                                         const char** value) {
  return guard(POLYCHROME_CALL(options, name, value), [&] {
    const auto self = look_up<OptionSet>(options);
    check_given(value, "value");
    self->text = value_of(*self, name);
    *value = self->text.c_str();
  });
}

polychrome_status polychrome_option_count(int* count) {
  return guard(POLYCHROME_CALL(count), [&] {
    check_given(count, "count");
    *count = static_cast<int>(polychrome::option_table().size());
  });
}

polychrome_status polychrome_option_describe(int index, const char** name, const char** allowed,
                                             const char** help) {
  return guard(POLYCHROME_CALL(index, name, allowed, help), [&] {
    const auto& table = polychrome::option_table();
    if (index < 0 || index >= static_cast<int>(table.size())) {
      throw Refusal(POLYCHROME_BAD_VALUE, "index must be 0 to ", table.size() - 1, ", not ", index,
                    ".");
    }
    check_given(name, "name");
    check_given(allowed, "allowed");
    check_given(help, "help");
    *name = table[index].name.c_str();
    *allowed = table[index].allowed.c_str();
    *help = table[index].help.c_str();
  });
}
