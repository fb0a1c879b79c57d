#pragma once

#include "yoke/broadcast.hpp"
#include "yoke/combiners.hpp"
#include "yoke/dataset.hpp"
#include "yoke/distance.hpp"
#include "yoke/engine.hpp"
#include "yoke/error.hpp"
#include "yoke/math.hpp"
#include "yoke/nearest.hpp"
#include "yoke/state.hpp"
#include "yoke/structs.hpp"
