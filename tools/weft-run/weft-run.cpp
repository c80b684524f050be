// Runs a .weft program on .npy files, with the runtime's C API alone.

#include "Handle.h"
#include "Npy.h"
#include "Options.h"
#include "Timing.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <filesystem>

using namespace weft::runtime;

/// An array of the tensor's type, with no data yet.
static Array makeArray(const weft_tensor_info &tensor) {
  static constexpr auto kTypes =
      std::to_array<std::pair<char, size_t>>({{'b', 1},
                                              {'u', 1},
                                              {'i', 1},
                                              {'u', 2},
                                              {'i', 2},
                                              {'u', 4},
                                              {'i', 4},
                                              {'i', 8},
                                              {'f', 2},
                                              {'f', 4}});
  auto [kind, bytes] = kTypes.at(tensor.type);
  return {kind, bytes, {tensor.shape, tensor.shape + tensor.rank}, {}};
}

/// The path given for each of the program's inputs.
static std::vector<std::string>
assignInputs(const weft_program *program,
             const std::vector<std::string> &given) {
  std::vector<std::string> names;
  std::string listed;
  for (size_t i = 0; i < weft_program_input_count(program); ++i) {
    names.emplace_back(weft_program_input(program, i)->name);
    listed += concat(i ? ", '" : "'", names.back(), "'");
  }
  if (given.size() != names.size())
    fail("the program takes ", names.size(),
         names.size() == 1 ? " input (" : " inputs (", listed, "), got ",
         given.size());

  std::vector<std::string> paths(names.size()), unnamed;
  for (const std::string &text : given) {
    // Names and paths may both hold '=', so the longest known name wins.
    size_t split = text.size();
    auto named = names.end();
    while (named == names.end() && split > 0 &&
           (split = text.rfind('=', split - 1)) != std::string::npos)
      named = std::ranges::find(names, text.substr(0, split));
    if (named == names.end()) {
      if (size_t equals = text.find('=');
          equals != std::string::npos && !std::filesystem::exists(text))
        fail("the program has no input '", text.substr(0, equals),
             "'; it takes ", listed);
      unnamed.push_back(text);
      continue;
    }
    std::string &path = paths[named - names.begin()];
    if (!path.empty())
      fail("input '", *named, "' is given twice");
    path = text.substr(split + 1);
    if (path.empty())
      fail("input '", *named, "' is given no file");
  }
  auto next = unnamed.begin();
  for (std::string &path : paths)
    if (path.empty())
      path = *next++;
  return paths;
}

static bool fits(const Array &array, const weft_tensor_info &tensor) {
  return array.describeType() == makeArray(tensor).describeType() &&
         array.data.size() == tensor.bytes;
}

/// The variant that takes these arrays. If there is only one, it is that.
static size_t findVariant(const weft_program *program,
                          const std::vector<Array> &arrays) {
  if (weft_program_variant_count(program) == 1)
    return 0;
  std::string offered, given;
  for (size_t variant = 0; variant < weft_program_variant_count(program);
       ++variant) {
    bool allFit = true;
    for (size_t i = 0; i < arrays.size(); ++i) {
      const weft_tensor_info &tensor =
          *weft_program_variant_input(program, variant, i);
      allFit &= fits(arrays[i], tensor);
      offered += concat(i         ? " and "
                        : variant ? "; "
                                  : "",
                        makeArray(tensor).describeType());
    }
    if (allFit)
      return variant;
  }
  for (const Array &array : arrays)
    given += concat(given.empty() ? "" : " and ", array.describeType());
  fail("the program was not compiled for ", given, ", only for ", offered);
}

static void writeInputs(const weft_program *program, weft_execution *execution,
                        const std::vector<std::string> &paths,
                        const std::vector<Array> &arrays) {
  for (size_t i = 0; i < paths.size(); ++i) {
    const weft_tensor_info &tensor = *weft_program_input(program, i);
    if (!fits(arrays[i], tensor))
      fail("input '", tensor.name, "' expects ",
           makeArray(tensor).describeType(), ", but '", paths[i], "' holds ",
           arrays[i].describeType());
    check(weft_buffer_write(weft_execution_input(execution, i), 0,
                            arrays[i].data.data(), arrays[i].data.size()));
  }
}

static std::string nameOutput(const std::filesystem::path &folder,
                              size_t index) {
  return (folder / concat("output_", index, ".npy")).string();
}

static void checkOutputs(const weft_program *program, const Options &options,
                         std::vector<std::string> inputs) {
  inputs.push_back(options.program);
  for (size_t i = 0; i < weft_program_output_count(program); ++i)
    if (auto objection = objectToOverwriting(nameOutput(options.outputDir, i),
                                             kNpyFile, inputs))
      fail(*objection);
}

static void saveOutputs(const weft_program *program, weft_execution *execution,
                        const std::filesystem::path &folder) {
  // All is done but this, and half a file would be left.
  std::signal(SIGINT, SIG_IGN);
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error)
    fail("cannot create '", folder.string(), "': ", error.message());
  for (size_t i = 0; i < weft_program_output_count(program); ++i) {
    const weft_tensor_info &tensor = *weft_program_output(program, i);
    Array array = makeArray(tensor);
    array.data.resize(tensor.bytes);
    check(weft_buffer_read(weft_execution_output(execution, i), 0,
                           array.data.data(), array.data.size()));
    writeNpy(nameOutput(folder, i), array);
  }
}

static void run(const Options &options) {
  weft_device_options choice{sizeof(choice), options.device.c_str()};
  auto device = create(weft_device_destroy, weft_device_open, &choice);
  auto program = create(weft_program_destroy, weft_program_load_file,
                        device.get(), options.program.c_str(), nullptr);
  bool onZeros = options.inputs.empty() && options.outputDir.empty();
  std::vector<std::string> paths;
  if (!onZeros)
    paths = assignInputs(program.get(), options.inputs);
  if (!options.outputDir.empty())
    checkOutputs(program.get(), options, paths);
  std::vector<Array> arrays;
  std::ranges::transform(paths, std::back_inserter(arrays), readNpy);
  if (size_t variant = findVariant(program.get(), arrays))
    program = create(weft_program_destroy, weft_program_select, program.get(),
                     variant, nullptr);
  auto execution =
      create(weft_execution_destroy, weft_execution_create, program.get());
  writeInputs(program.get(), execution.get(), paths, arrays);
  check(weft_execution_run(execution.get()));
  if (options.repeat)
    printRunTimes(execution.get(), options.repeat);
  if (options.profile)
    printProfile(program.get(), execution.get(), std::max(options.repeat, 1));
  if (!options.outputDir.empty())
    saveOutputs(program.get(), execution.get(), options.outputDir);
  if (onZeros && weft_program_input_count(program.get()))
    std::fputs("weft-run: note: timed on inputs of zeros\n", stderr);
  if (weft_device_is_software(device.get()))
    std::fprintf(
        stderr, "weft-run: note: ran on the CPU, with the software driver %s\n",
        weft_device_name(device.get()));
}

int main(int argc, char **argv) {
  Options options;
  try {
    options = Options::parse({argv + 1, argv + argc});
  } catch (const std::exception &error) {
    std::fprintf(stderr, "weft-run: error: %s (see --help)\n", error.what());
    return 2;
  }
  try {
    if (options.help)
      std::fputs(Options::kHelp, stdout);
    else
      run(options);
    return 0;
  } catch (const std::exception &error) {
    std::fprintf(stderr, "weft-run: error: %s\n", error.what());
    return 1;
  }
}
