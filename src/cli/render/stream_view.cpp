#include "cli/render/stream_view.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/render/erasure_view.h"

namespace sexton::cli {
namespace {

Page sources_page(const sync::StreamStatus& status) {
  using sources::Outcome;
  if (status.sources.empty()) return {};
  std::vector<std::vector<std::string>> rows{
      {"topic", "unread", "deleted", "restored", "dead letters", "ignored"}};
  for (const auto& [topic, source] : status.sources) {
    std::vector<std::string> ignored;
    for (const auto& [outcome, count] : source.messages) {
      if (count > 0 && is_ignored(outcome))
        ignored.push_back(fmt::format("{} {}", with_commas(count), name_of(outcome)));
    }
    rows.push_back({topic, with_commas(source.unread),
                    with_commas(source.messages.at(Outcome::deleted)),
                    with_commas(source.messages.at(Outcome::restored)),
                    with_commas(source.messages.at(Outcome::dead_letter)),
                    fmt::format("{}", fmt::join(ignored, ", "))});
  }
  Page page{{}, {"Sources", Style::heading}};
  append(page, tabulate(rows, "lrrrrl"));
  return page;
}

}  // namespace

void report_status(Context& context, const sync::StreamStatus& status) {
  std::vector<std::vector<std::string>> rows{
      {"service", "refers to", "announced", "unanswered", "since"}};
  for (const auto& [name, peer] : status.peers) {
    rows.push_back({name, fmt::format("{}", fmt::join(peer.entity_types, ", ")),
                    peer.announced_at ? time_text(*peer.announced_at) : "never",
                    with_commas(peer.unanswered), peer.since ? time_text(*peer.since) : ""});
  }

  Page page;
  if (rows.size() > 1) append(page, {{}, {"Other services", Style::heading}});
  if (rows.size() > 1) append(page, tabulate(rows, "lllrl"));
  append(page, sources_page(status));
  if (status.unsent > 0)
    append(page, {{}, {"In the outbox: " + counted(status.unsent, "event", "events")}});
  context.report(page);
}

}  // namespace sexton::cli
