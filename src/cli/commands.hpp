#pragma once

#include "cli/flags.hpp"

// Each command's arguments start with its own last word. It reports failure by throwing.
namespace yoke::cli {

void kmeans_command(Arguments arguments);
void kmeans_predict_command(Arguments arguments);
void pagerank_command(Arguments arguments);
void bayes_train_command(Arguments arguments);
void bayes_predict_command(Arguments arguments);
void wordcount_command(Arguments arguments);
void devices_command(Arguments arguments);
void selftest_command(Arguments arguments);
void prebuild_command(Arguments arguments);
void replay_command(Arguments arguments);
void generate_command(Arguments arguments);
void bench_command(Arguments arguments);

}  // namespace yoke::cli
