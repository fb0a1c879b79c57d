// Preloaded, it makes any OpenCL driver a faulty one: $YOKE_TEST_PREAMBLE is put before each program's source.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

#include <cstdlib>
#include <string>

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** strings, const size_t* lengths,
                                     cl_int* errcode_ret) {
  std::string source = std::string(std::getenv("YOKE_TEST_PREAMBLE")) + '\n';
  for (cl_uint i = 0; i < count; ++i) source.append(strings[i], lengths[i]);
  const char* text = source.c_str();
  const auto real = reinterpret_cast<decltype(&clCreateProgramWithSource)>(dlsym(RTLD_NEXT, __func__));
  return real(context, 1, &text, nullptr, errcode_ret);
}
