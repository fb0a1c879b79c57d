#include "yoke/jobs/wordcount.hpp"

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/invocation.hpp"
#include "yoke/io/lines.hpp"
#include "yoke/write.hpp"

namespace yoke::cli {

void wordcount_command(Arguments arguments) {
  const Flags flags("yoke wordcount INPUT...",
                    "Prints each word and its count, most frequent first. Words are split at ASCII white space.",
                    {{"", {{"top", "N", "Print only the N most frequent"}}}, job_flags()}, arguments);
  const std::int64_t top = top_count(flags);
  Invocation job(flags);
  const Dataset<Text> text = read_passages(job.engine(), input_paths(flags));

  job.begin(Invocation::Phase::Compute);
  const Dataset<WordCount> counts = wordcount(text, top);

  job.begin(Invocation::Phase::Write);
  write_lines(job.output(), counts,
              [](const WordCount& word, std::string& line) { append(line, word.key, '\t', word.value); });
  if (!flags.has("top")) job.say(fmt::format("{} distinct words", counts.size()));
  job.finish({.result = {{"rows", counts.size()}}});
}

}  // namespace yoke::cli
