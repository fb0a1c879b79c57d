// A dump is a model file with three lists of strings: "program" holds the source and its options, "buffers" the bytes
// that each buffer started with, and "launch" one JSON object with the device, the buffers' sizes and the calls.

#include "device/opencl_dump.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <boost/json.hpp>
#include <filesystem>

#include "device/opencl.hpp"
#include "yoke/io/model_file.hpp"
#include "yoke/replay.hpp"
#include "yoke/stopwatch.hpp"

namespace yoke {
namespace {

namespace json = boost::json;

constexpr const char* dump_kind = "launch";
constexpr int dump_version = 1;

/// An argument is its type's place in Call::Argument and a number: for a buffer, its place in `buffers`, or -1.
json::array describe(const Call::Argument& argument, std::vector<DeviceBuffer>& buffers) {
  auto number = [&]<class T>(const T& value) -> std::int64_t {
    if constexpr (std::is_same_v<T, DeviceBuffer>) {
      if (value && std::ranges::count(buffers, value) == 0) buffers.push_back(value);
      return value ? std::ranges::find(buffers, value) - buffers.begin() : -1;
    } else if constexpr (std::is_same_v<T, LocalBytes>) {
      return value.bytes;
    } else {
      return value;
    }
  };
  return {argument.index(), std::visit(number, argument)};
}

ModelFile pack_dump(const DeviceInfo& device, const DeviceProgram& program, std::span<const Call> calls) {
  std::vector<DeviceBuffer> buffers;
  json::array described;
  for (const Call& call : calls) {
    json::array arguments;
    for (const Call::Argument& argument : call.arguments) arguments.push_back(describe(argument, buffers));
    described.push_back(json::object{
        {"kernel", call.kernel}, {"global", call.global_size}, {"local", call.local_size}, {"arguments", arguments}});
  }
  json::array sizes;
  std::vector<std::string> contents;
  for (const DeviceBuffer& buffer : buffers) {
    sizes.push_back(buffer->bytes);
    contents.emplace_back(reinterpret_cast<const char*>(buffer->content.bytes.data()), buffer->content.bytes.size());
  }
  const json::object launch{
      {"id", device.id}, {"name", device.name}, {"driver", device.driver}, {"sizes", sizes}, {"calls", described}};
  ModelFile dump(dump_kind, dump_version);
  dump.put("program", std::vector{program.source, program.options});
  dump.put("launch", std::vector{json::serialize(launch)});
  dump.put("buffers", contents);
  return dump;
}

/// Makes an empty file that only the user may read. OutputFile keeps the permissions of the file that it replaces.
std::string private_file(const std::string& folder, const std::string& device_id) {
  namespace fs = std::filesystem;
  if (fs::create_directories(folder)) fs::permissions(folder, fs::perms::owner_all);
  constexpr std::string_view suffix = ".launch";
  std::string path = fs::path(folder) / fmt::format("{}-XXXXXX{}", device_id, suffix);
  const int file = mkstemps(path.data(), suffix.size());
  if (file < 0) throw std::system_error(errno, std::generic_category(), folder);
  close(file);
  return path;
}

std::string save(const OpenClDevice& device, const DeviceProgram& program, std::span<const Call> calls) {
  if (device.dump_dir().empty()) return {};
  std::string path;
  try {
    path = private_file(device.dump_dir(), device.info().id);
    OutputFile file(path);
    pack_dump(device.info(), program, calls).write(file);
    file.commit();
    return fmt::format(" (saved for `yoke replay {}`)", path);
  } catch (const std::exception& error) {
    unlink(path.c_str());
    return fmt::format(" (it could not be saved: {})", error.what());
  }
}

struct Dump {
  struct SavedCall {
    std::string kernel;
    std::int64_t global_size;
    std::int64_t local_size;
    std::vector<std::pair<int, std::int64_t>> arguments;
  };

  std::string id;
  std::string device;
  std::string source;
  std::string options;
  std::vector<std::int64_t> sizes;
  std::vector<SavedCall> calls = {};
};

void require(bool sound) {
  if (!sound) throw std::invalid_argument("a size or an argument is out of range");
}

Dump unpack_dump(const ModelFile& file) {
  const json::value launch = json::parse(file.strings("launch").at(0));
  auto text = [](const json::value& value) { return json::value_to<std::string>(value); };
  Dump dump{text(launch.at("id")), fmt::format("{} ({})", text(launch.at("name")), text(launch.at("driver"))),
            file.strings("program").at(0), file.strings("program").at(1),
            json::value_to<std::vector<std::int64_t>>(launch.at("sizes"))};
  for (std::size_t i = 0; i < dump.sizes.size(); ++i) {
    const std::string& content = file.strings("buffers").at(i);
    require(dump.sizes[i] >= 0 && (content.empty() || std::ssize(content) == dump.sizes[i]));
  }
  for (const json::value& call : launch.at("calls").as_array()) {
    dump.calls.push_back({text(call.at("kernel")), call.at("global").as_int64(), call.at("local").as_int64(),
                          json::value_to<std::vector<std::pair<int, std::int64_t>>>(call.at("arguments"))});
    require(dump.calls.back().global_size > 0 && dump.calls.back().local_size > 0);
    for (const auto& [type, number] : dump.calls.back().arguments) {
      require(type >= 0 && (type < 3 || (type == 3 && number >= -1 && number < std::ssize(dump.sizes))));
    }
  }
  return dump;
}

const FoundDevice& find_device(const std::string& name) {
  for (const FoundDevice& found : discovered_devices().devices) {
    if (found.info.id == name || found.info.kind == name) return found;
  }
  throw DeviceError(fmt::format("there is no OpenCL device \"{}\"; name one that `yoke devices` lists", name));
}

void run_dump(OpenClDevice& device, const Dump& dump, const std::vector<std::string>& contents, Replay& replay) {
  const Stopwatch watch;
  const auto program = device.compile(dump.source, dump.options);
  replay.build_seconds = watch.seconds();

  const auto queue = device.borrow_queue();
  std::vector<DeviceBuffer> buffers{nullptr};
  for (std::size_t i = 0; i < dump.sizes.size(); ++i) {
    buffers.push_back(contents[i].empty() ? device.allocate(dump.sizes[i])
                                          : queue->copy_of(std::as_bytes(std::span(contents[i]))));
  }
  queue->finish();
  std::vector<Call> calls;
  for (const auto& [kernel, global_size, local_size, arguments] : dump.calls) {
    Call& call = calls.emplace_back(Call{program, kernel, global_size, local_size});
    for (const auto& [type, number] : arguments) {
      const std::array<Call::Argument, 4> choices{static_cast<cl_int>(number), cl_long{number}, LocalBytes{number},
                                                  type == 3 ? buffers[number + 1] : nullptr};
      call.arguments.push_back(choices[type]);
    }
  }
  replay.run_seconds = queue->run(calls);
}

}  // namespace

std::string dump_build(const OpenClDevice& device, const DeviceProgram& program) { return save(device, program, {}); }

std::string dump_launch(const OpenClDevice& device, std::span<const Call> calls) {
  return calls.empty() || !calls.front().can_replay ? "" : save(device, *calls.front().program, calls);
}

Replay replay_launch(const std::string& path, const std::string& device) {
  std::optional<ModelFile> file;
  std::optional<Dump> dump;
  try {
    file = ModelFile::load(path, dump_kind, dump_version);
    dump = unpack_dump(*file);
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    // The container's own messages speak of models.
    if (!std::filesystem::exists(path)) throw InputError(error.what());
    throw InputError(fmt::format("{} is damaged, or is no launch that this version of Yoke saved", path));
  }
  const FoundDevice& found = find_device(device.empty() ? dump->id : device);
  OpenClDevice opened(found, {.threads = found.info.compute_units, .device_memory = found.info.memory});
  Replay replay{found.info, dump->device, static_cast<int>(dump->calls.size())};
  try {
    opened.guarded([&] { run_dump(opened, *dump, file->strings("buffers"), replay); });
  } catch (const DeviceError& error) {
    replay.error = error.what();
  }
  return replay;
}

}  // namespace yoke
