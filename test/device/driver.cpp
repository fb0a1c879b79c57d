#include "device/driver.hpp"

#include <dlfcn.h>

#include <boost/callable_traits/args.hpp>
#include <boost/callable_traits/return_type.hpp>
#include <boost/preprocessor/repetition/enum.hpp>
#include <boost/preprocessor/repetition/enum_params.hpp>
#include <map>
#include <mutex>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "device/opencl_call.hpp"

#define REAL(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

namespace yoke::test::driver {
namespace {

constexpr cl_int injected = CL_OUT_OF_RESOURCES;

struct State {
  struct Buffer {
    std::int64_t bytes;
    int references;
  };

  std::mutex mutex;
  std::optional<Fault> fault;
  int countdown = 0;
  std::string function;
  std::string struck;
  std::set<std::string> targets;

  bool hangs = false;
  std::vector<cl_event> gates;

  Counts counts;
  std::map<cl_mem, Buffer> buffers;
  std::int64_t bytes = 0;
};
State& state = *new State;

bool strikes(std::string_view name, bool gives_event) {
  // A wait polls hundreds of times, and a fault at any but the first few is the same fault.
  thread_local int polls_in_a_row = 0;
  polls_in_a_row = name == "clGetEventInfo" ? polls_in_a_row + 1 : 0;
  const std::lock_guard lock(state.mutex);
  if (!state.fault) return false;
  if (!state.struck.empty()) return state.fault == Fault::Lost;
  if (state.fault == Fault::Event && !gives_event) return false;
  state.targets.emplace(name);
  if (state.function != name || polls_in_a_row > 3) return false;
  if (--state.countdown == 0) state.struck = name;
  return state.countdown == 0;
}

bool is_injecting(Fault fault) {
  const std::lock_guard lock(state.mutex);
  return state.fault == fault;
}

cl_event user_event(cl_command_queue queue) {
  cl_context context = nullptr;
  REAL(clGetCommandQueueInfo)(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, nullptr);
  return REAL(clCreateUserEvent)(context, nullptr);
}

/// For a call that succeeded.
template <class Result, class... Arguments>
void count(std::string_view name, bool gave_event, Result result, const std::tuple<Arguments...>& arguments) {
  using Tuple = std::tuple<Arguments...>;
  const std::lock_guard lock(state.mutex);
  Counts& counts = state.counts;
  const int change = name.starts_with("clRelease") ? -1 : name.starts_with("clRetain") || name.starts_with("clCreate");
  // A root device is not counted by references.
  if (!name.ends_with("Device")) counts.handles += change + gave_event;

  if constexpr (std::is_same_v<Result, cl_mem>) {
    const auto size = static_cast<std::int64_t>(std::get<2>(arguments));
    const bool is_on_host = (std::get<1>(arguments) & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR)) != 0;
    state.buffers[result] = {is_on_host ? 0 : size, 1};
    counts.peak_bytes = std::max(counts.peak_bytes, state.bytes += state.buffers[result].bytes);
    if ((std::get<1>(arguments) & CL_MEM_ALLOC_HOST_PTR) == 0) {
      counts.largest_buffer = std::max(counts.largest_buffer, size);
    }
    ++counts.buffers_created;
  } else if constexpr (std::is_same_v<Tuple, boost::callable_traits::args_t<decltype(clEnqueueWriteBuffer)>>) {
    counts.uploaded_bytes += static_cast<std::int64_t>(std::get<4>(arguments));
  } else if constexpr (std::is_same_v<Tuple, boost::callable_traits::args_t<decltype(clEnqueueReadBuffer)>>) {
    counts.downloaded_bytes += static_cast<std::int64_t>(std::get<4>(arguments));
  } else if constexpr (std::is_same_v<Tuple, boost::callable_traits::args_t<decltype(clEnqueueNDRangeKernel)>>) {
    ++counts.launches;
    counts.group_size = static_cast<std::int64_t>(*std::get<5>(arguments));
    counts.groups = static_cast<std::int64_t>(*std::get<4>(arguments)) / counts.group_size;
  }
}

/// Before the call, since the handle may be reused as soon as it is released.
void count_reference(std::string_view name, cl_mem memory) {
  const std::lock_guard lock(state.mutex);
  State::Buffer& buffer = state.buffers[memory];
  buffer.references += name.starts_with("clRelease") ? -1 : 1;
  if (buffer.references == 0) state.bytes -= buffer.bytes;
}

template <class Result, class... Arguments>
Result forward(std::string_view name, Result (*real)(Arguments...), Arguments... given) {
  std::tuple arguments{given...};
  auto& last = std::get<sizeof...(Arguments) - 1>(arguments);
  constexpr bool is_command = std::is_same_v<decltype(last), cl_event*&>;
  bool gives_event = false;
  if constexpr (is_command) gives_event = last != nullptr;

  const bool fails = strikes(name, gives_event);
  // A handle is gone even if its release fails, and a lost device runs nothing any more.
  const bool is_wait = name == "clFinish" || name == "clWaitForEvents";
  if (fails && !name.starts_with("clRelease") && !(is_wait && is_injecting(Fault::Lost))) {
    if constexpr (is_command) {
      if (is_injecting(Fault::Event)) {
        REAL(clSetUserEventStatus)(*last = user_event(std::get<0>(arguments)), injected);
        count(name, true, 0, std::tuple());
        return CL_SUCCESS;
      }
    }
    if constexpr (std::is_pointer_v<Result>) {
      if (last != nullptr) *last = injected;
      return nullptr;
    } else {
      return injected;
    }
  }

  cl_event gate = nullptr;
  if constexpr (std::is_same_v<decltype(real), decltype(&clEnqueueNDRangeKernel)>) {
    if (const std::lock_guard lock(state.mutex); state.hangs) {
      gate = state.gates.emplace_back(user_event(std::get<0>(arguments)));
      std::get<6>(arguments) = 1;
      std::get<7>(arguments) = &gate;
    }
  }
  if constexpr (std::is_same_v<decltype(arguments), std::tuple<cl_mem>>) count_reference(name, given...);
  const Result result = std::apply(real, arguments);
  if (std::is_pointer_v<Result> == (result != Result{})) count(name, gives_event, result, arguments);
  if constexpr (!std::is_pointer_v<Result>) {
    if (fails) return injected;
  }
  return result;
}

}  // namespace

Injection::Injection(Fault fault, int nth, std::string function) {
  const std::lock_guard lock(state.mutex);
  state.fault = fault;
  state.countdown = nth;
  state.function = std::move(function);
  state.struck.clear();
  state.targets.clear();
}

Injection::~Injection() {
  const std::lock_guard lock(state.mutex);
  state.fault.reset();
}

std::string Injection::struck() const {
  const std::lock_guard lock(state.mutex);
  return state.struck;
}

std::set<std::string> Injection::targets() const {
  const std::lock_guard lock(state.mutex);
  return state.targets;
}

Hang::Hang() {
  const std::lock_guard lock(state.mutex);
  state.hangs = true;
}

Hang::~Hang() {
  const std::lock_guard lock(state.mutex);
  state.hangs = false;
  for (cl_event gate : std::exchange(state.gates, {})) {
    REAL(clSetUserEventStatus)(gate, CL_COMPLETE);
    REAL(clReleaseEvent)(gate);
  }
}

int Hang::kernels() const {
  const std::lock_guard lock(state.mutex);
  return static_cast<int>(state.gates.size());
}

Counts counts() {
  const std::lock_guard lock(state.mutex);
  return state.counts;
}

void reset_peaks() {
  const std::lock_guard lock(state.mutex);
  state.counts.peak_bytes = state.counts.largest_buffer = state.bytes = 0;
  for (auto& [memory, buffer] : state.buffers) buffer.bytes = 0;
}

}  // namespace yoke::test::driver

#define PARAMETER(z, i, name) std::tuple_element_t<i, boost::callable_traits::args_t<decltype(name)>> a##i
#define INTERPOSE(name, arity)                                                                        \
  boost::callable_traits::return_type_t<decltype(name)> name(BOOST_PP_ENUM(arity, PARAMETER, name)) { \
    static const auto real = REAL(name);                                                              \
    return yoke::test::driver::forward(#name, real, BOOST_PP_ENUM_PARAMS(arity, a));                  \
  }

INTERPOSE(clBuildProgram, 6)
INTERPOSE(clCreateBuffer, 5)
INTERPOSE(clCreateCommandQueue, 4)
INTERPOSE(clCreateContext, 6)
INTERPOSE(clCreateKernel, 3)
INTERPOSE(clCreateProgramWithBinary, 7)
INTERPOSE(clCreateProgramWithSource, 5)
INTERPOSE(clEnqueueFillBuffer, 9)
INTERPOSE(clEnqueueMapBuffer, 10)
INTERPOSE(clEnqueueNDRangeKernel, 9)
INTERPOSE(clEnqueueReadBuffer, 9)
INTERPOSE(clEnqueueUnmapMemObject, 6)
INTERPOSE(clEnqueueWriteBuffer, 9)
INTERPOSE(clFinish, 1)
INTERPOSE(clFlush, 1)
INTERPOSE(clGetDeviceIDs, 5)
INTERPOSE(clGetDeviceInfo, 5)
INTERPOSE(clGetEventInfo, 5)
INTERPOSE(clGetKernelWorkGroupInfo, 6)
INTERPOSE(clGetPlatformIDs, 3)
INTERPOSE(clGetPlatformInfo, 5)
INTERPOSE(clGetProgramBuildInfo, 6)
INTERPOSE(clGetProgramInfo, 5)
INTERPOSE(clReleaseCommandQueue, 1)
INTERPOSE(clReleaseContext, 1)
INTERPOSE(clReleaseDevice, 1)
INTERPOSE(clReleaseEvent, 1)
INTERPOSE(clReleaseKernel, 1)
INTERPOSE(clReleaseMemObject, 1)
INTERPOSE(clReleaseProgram, 1)
INTERPOSE(clRetainCommandQueue, 1)
INTERPOSE(clRetainContext, 1)
INTERPOSE(clRetainDevice, 1)
INTERPOSE(clRetainEvent, 1)
INTERPOSE(clRetainKernel, 1)
INTERPOSE(clRetainMemObject, 1)
INTERPOSE(clRetainProgram, 1)
INTERPOSE(clSetKernelArg, 4)
INTERPOSE(clWaitForEvents, 2)
