#include "device/opencl.hpp"

namespace yoke {

Ceilings OpenClDevice::ceilings(bool /*may_measure*/) {
  const double operations = 64e9 * info_.compute_units;
  return {operations, operations / 2, 20e9, operations, shares_memory_ ? 0 : 10e9};
}

}  // namespace yoke
