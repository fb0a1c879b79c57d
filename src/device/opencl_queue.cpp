#include "device/opencl_queue.hpp"

#include <thread>

#include "device/opencl.hpp"
#include "device/opencl_dump.hpp"
#include "yoke/stopwatch.hpp"

namespace yoke {
namespace {

/// Above CL_COMPLETE until the command ends, and below it if it failed.
cl_int status_of(const cl::Event& event) { return event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>(); }

}  // namespace

Queue::Queue(OpenClDevice& device) : device_(device), queue_(device.context(), device.handle()) {}

Queue::~Queue() {
  if (mapped_ == nullptr) return;
  clEnqueueUnmapMemObject(queue_(), staging_(), mapped_, 0, nullptr, nullptr);
  clFinish(queue_());
}

DeviceBuffer Queue::input(HostBytes host) {
  if (!device_.shares_memory() || host.bytes.empty()) return upload(std::move(host));
  DeviceBuffer buffer = wrap(host.bytes, CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR);
  buffer->content = std::move(host);
  return buffer;
}

DeviceBuffer Queue::output(std::span<std::byte> host) {
  if (!device_.shares_memory() || host.empty()) return device_.allocate(std::ssize(host));
  return wrap(host, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR);
}

DeviceBuffer Queue::copy_of(std::span<const std::byte> host) {
  if (!device_.shares_memory() || host.empty()) return upload({host});
  DeviceBuffer buffer = wrap(host, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR);
  buffer->content = {host};
  return buffer;
}

DeviceBuffer Queue::wrap(std::span<const std::byte> host, cl_mem_flags flags) const {
  if (std::ssize(host) > device_.largest_buffer()) throw NoRoom{std::ssize(host)};
  auto buffer = std::make_shared<Allocation>();
  buffer->memory = cl::Buffer(device_.context(), flags, host.size(), const_cast<std::byte*>(host.data()));
  buffer->bytes = std::ssize(host);
  return buffer;
}

DeviceBuffer Queue::upload(HostBytes host) {
  DeviceBuffer buffer = buffers_.emplace_back(device_.allocate(std::ssize(host.bytes)));
  for (std::size_t done = 0; done < host.bytes.size();) {
    const std::span<std::byte> staged = stage(host.bytes.size() - done);
    std::ranges::copy(host.bytes.subspan(done, staged.size()), staged.begin());
    cl::Event event;
    queue_.enqueueWriteBuffer(buffer->memory, CL_FALSE, done, staged.size(), staged.data(), nullptr, &event);
    track(std::move(event), "an upload");
    done += staged.size();
  }
  if (!device_.dump_dir().empty()) buffer->content = std::move(host);
  return buffer;
}

void Queue::download(const Download& download) {
  buffers_.push_back(download.from);
  for (std::size_t done = 0; done < download.to.size();) {
    const std::span<std::byte> target = device_.shares_memory() ? download.to : stage(download.to.size() - done);
    cl::Event event;
    queue_.enqueueReadBuffer(download.from->memory, CL_FALSE, download.offset + done, target.size(), target.data(),
                             nullptr, &event);
    track(std::move(event), "a download");
    if (!device_.shares_memory()) {
      chunks_[current_].deliveries.emplace_back(target.data(), download.to.subspan(done, target.size()));
    }
    done += target.size();
  }
}

void Queue::launch(const Call& call) {
  cl::Kernel& kernel = kernels_.emplace_back(call.program->handle, call.kernel.c_str());
  cl_uint position = 0;
  auto pass = [&]<class T>(const T& argument) {
    if constexpr (std::is_same_v<T, DeviceBuffer>) {
      kernel.setArg(position++, sizeof(cl_mem), argument ? &buffers_.emplace_back(argument)->memory() : nullptr);
    } else if constexpr (std::is_same_v<T, LocalBytes>) {
      kernel.setArg(position++, cl::Local(std::max<std::int64_t>(argument.bytes, 1)));
    } else {
      kernel.setArg(position++, argument);
    }
  };
  for (const Call::Argument& argument : call.arguments) std::visit(pass, argument);
  cl::Event event;
  queue_.enqueueNDRangeKernel(kernel, cl::NullRange, cl::NDRange(call.global_size), cl::NDRange(call.local_size),
                              nullptr, &event);
  track(std::move(event), "a kernel");
}

void Queue::track(cl::Event event, const char* name) {
  pending_.push_back({std::move(event), name});
  if (!device_.shares_memory()) queue_.flush();
}

double Queue::run(std::span<const Call> calls, std::span<const Download> downloads) {
  give_up_if_recalled();
  try {
    // A driver may go on after a failed upload, and a kernel would then take garbage for addresses.
    wait_for(ended_ + pending_.size());
    const Stopwatch watch;
    for (const Call& call : calls) launch(call);
    if (!device_.shares_memory()) wait_for(ended_ + pending_.size());
    const double running = watch.seconds();
    for (const Download& one : downloads) download(one);
    finish();
    const double seconds = device_.shares_memory() ? watch.seconds() : running;
    seconds_run_ += seconds;
    return seconds;
  } catch (const cl::Error& error) {
    clFinish(queue_());  // the caller's memory may go once this throws
    device_.fail(error, dump_launch(device_, calls));
  }
}

void Queue::finish() {
  for (std::size_t i = 1; i <= chunks_.size(); ++i) empty(chunks_[(current_ + i) % chunks_.size()]);
  wait_for(ended_ + pending_.size());
  buffers_.clear();
  kernels_.clear();
}

std::span<std::byte> Queue::stage(std::size_t bytes) {
  if (mapped_ == nullptr) {
    const std::size_t all = chunks_.size() * chunk_bytes;
    staging_ = cl::Buffer(device_.context(), CL_MEM_ALLOC_HOST_PTR, all);
    mapped_ = static_cast<std::byte*>(queue_.enqueueMapBuffer(staging_, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, all));
  }
  if (chunks_[current_].used == chunk_bytes) {
    current_ = (current_ + 1) % chunks_.size();
    empty(chunks_[current_]);
  }
  Chunk& chunk = chunks_[current_];
  const std::span staged(mapped_ + current_ * chunk_bytes + chunk.used, std::min(bytes, chunk_bytes - chunk.used));
  chunk.used += round_up(std::ssize(staged), 256);
  chunk.commands = ended_ + pending_.size() + 1;
  return staged;
}

void Queue::empty(Chunk& chunk) {
  wait_for(chunk.commands);
  for (const auto& [from, to] : chunk.deliveries) std::copy_n(from, to.size(), to.begin());
  chunk = {};
}

void Queue::wait_for(std::size_t commands) {
  if (commands <= ended_) return;
  const cl::Event& last = pending_[commands - ended_ - 1].event;
  // On shared memory the wait cannot be given up, and the driver's own wakes sooner.
  if (!device_.shares_memory()) sleep_until_ended(last);
  // A status alone does not promise that the host sees what the command wrote.
  const cl_int waited = clWaitForEvents(1, &last());
  for (; ended_ < commands; ++ended_, pending_.pop_front()) {
    if (const cl_int status = status_of(pending_.front().event); status < 0) {
      throw cl::Error(status, pending_.front().name);
    }
    if (waited != CL_SUCCESS && ended_ + 1 == commands) throw cl::Error(waited, "clWaitForEvents");
  }
}

// The drivers of NVIDIA and Intel spin a core in their own waits, and OpenCL does not say how soon a callback comes. So
// this asks, ever more seldom: it sees the end late by an eighth of the wait at most, and the timer's slack.
void Queue::sleep_until_ended(const cl::Event& event) {
  constexpr double shorter_than_a_sleep = 100e-6;
  constexpr double longest_sleep = 0.002;
  for (const Stopwatch watch; status_of(event) > CL_COMPLETE;) {
    if (const double waited = watch.seconds(); waited < shorter_than_a_sleep) {
      std::this_thread::yield();
    } else {
      give_up_if_recalled();
      std::this_thread::sleep_for(std::chrono::duration<double>(std::min(waited / 8, longest_sleep)));
    }
  }
}

void Queue::give_up_if_recalled() {
  if (!is_recalled || !is_recalled()) return;
  is_given_up_ = !pending_.empty();
  for (const DeviceBuffer& buffer : buffers_) {
    buffer->is_reusable = false;
    forsaken_.push_back(buffer->memory);
  }
  throw Recalled{};
}

bool Queue::settle() noexcept {
  is_recalled = {};
  // A failed command leaves its chunk claimed.
  const bool is_clean = pending_.empty() && buffers_.empty() && kernels_.empty() && chunks_[current_].used == 0;
  if (!is_clean && !is_given_up_) clFinish(queue_());
  buffers_.clear();
  return is_clean;
}

bool Queue::is_busy() const noexcept {
  cl_int status = CL_COMPLETE;
  if (is_given_up_) {
    clGetEventInfo(pending_.back().event(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  }
  return status > CL_COMPLETE;
}

}  // namespace yoke
