#include "retention/sweeper.h"

#include <fmt/core.h>

#include <algorithm>

#include "retention/page_walk.h"
#include "retention/stragglers.h"
#include "retention/task.h"

namespace sexton::retention {
namespace {

// Where keys are written into a statement's text, whose length the server limits.
constexpr std::int64_t wave_of_listed_keys = 50'000;

// A statement carries up to a wave of keys, so small batches need small waves.
constexpr std::int64_t most_batches_in_a_wave = 32;

std::int64_t wave_for(const sql::Traits& traits, const cascade::Sizer::Aims& aims) {
  const std::int64_t wave = traits.address_ranges ? sweep_wave : wave_of_listed_keys;
  return std::min(wave, aims.fixed_size.value_or(aims.rows) * most_batches_in_a_wave);
}

}  // namespace

Sweeper::Sweeper(const cascade::Work& work, cascade::Crew& crew, sql::Connection& db,
                 const state::Store* store, const cascade::Sizer::Aims& aims,
                 const Announcer* announcer)
    : work_(work),
      crew_(crew),
      db_(db),
      store_(store),
      aims_(aims),
      announcer_(announcer),
      wave_(wave_for(db.dialect().traits(), aims)) {
  for (const cascade::Node& node : work.plan.nodes) {
    for (const cascade::Step& step : node.steps) {
      const auto has_link = [&](const Track& each) { return each.trail.step().link == step.link; };
      if (!step.node || std::ranges::any_of(tracks_, has_link)) continue;
      tracks_.push_back({Trail(work.plan, step, db.dialect())});
    }
  }
}

std::int64_t Sweeper::defer(const cascade::Batch& batch, const cascade::Step& step,
                            const sql::Rows& keys) {
  Track& track = *std::ranges::find(tracks_, step.link,
                                    [](const Track& each) { return each.trail.step().link; });
  if (batch.dry_run) return track.trail.count(batch.tx, keys);
  ensure(store_ != nullptr, "a sweep has a table for its keys");
  state::save_swept_keys(batch.tx, *store_, track.trail.name(), keys);
  const std::scoped_lock lock(mutex_);
  track.waiting += std::ssize(keys);
  track.is_open = true;
  return 0;
}

void Sweeper::resume() {
  if (store_ == nullptr) return;
  std::vector<state::SweptLink> links;
  try {
    work_.pace.insist([&] {
      sql::Transaction tx(db_, {.read_only = true});
      links = state::swept_links(tx, *store_);
    });
  } catch (const sql::Failure& failure) {
    if (failure.cause() != sql::Cause::denied) throw;
    warn(fmt::format("cannot look for an unfinished sweep: {}", failure.what()));
  }
  for (const state::SweptLink& link : links) {
    const auto track =
        std::ranges::find(tracks_, link.id, [](const Track& each) { return each.trail.name().id; });
    if (track == tracks_.end()) {
      warn(fmt::format("a sweep along {} is unfinished, and no policy of this run has that link",
                       link.label));
      continue;
    }
    work_.pace.set_activity("finishing the sweep of " + track->trail.family().table->label);
    if (can_walk(*track)) walk(*track);
    finish(*track);
  }
}

void Sweeper::walk(bool all) {
  for (Track& track : tracks_) {
    // Short of a whole wave, so that the next batches of roots still fit in this one.
    if (track.waiting == 0 || (!all && track.waiting < wave_ - wave_ / 5)) continue;
    can_walk(track) ? walk(track) : finish(track);
  }
}

void Sweeper::finish() {
  for (Track& track : tracks_) {
    if (track.is_open) finish(track);
  }
}

bool Sweeper::can_walk(const Track& track) const {
  return !work_.dry_run && db_.dialect().traits().address_ranges && track.trail.family().leaf;
}

state::SweptKeys Sweeper::read(const Track& track, std::int64_t after) {
  state::SweptKeys found;
  work_.pace.insist([&] {
    sql::Transaction tx(db_, {.read_only = true});
    found = state::read_swept_keys(tx, *store_, track.trail.name(), track.trail.step().key.size(),
                                   after, wave_);
  });
  return found;
}

void Sweeper::walk(Track& track) {
  while (true) {
    const state::SweptKeys wave = read(track, track.walked_to);
    if (wave.entries.empty()) break;
    walk_pages(work_, crew_, db_, track.trail, wave.keys, aims_);
    track.walked_to = wave.entries.back();
  }
  track.waiting = 0;
}

void Sweeper::finish(Track& track) {
  Stragglers stragglers(work_, crew_, db_, track.trail, aims_, announcer_);
  for (state::SweptKeys wave = read(track, 0); !wave.entries.empty();
       wave = read(track, wave.entries.back())) {
    std::optional<cascade::Cause> cause = stragglers.take(wave.keys);
    for (const Duration wait : waits_for_locks) {
      if (!cause || !cause->locked) break;
      work_.pace.wait(wait, "");
      cause = stragglers.take(wave.keys);
    }
    if (cause) {
      has_left_locked_rows_ |= cause->locked;
      warn(fmt::format("the sweep along {} leaves rows for a later run: {}",
                       track.trail.name().label, cause->text));
    } else if (!work_.dry_run) {
      work_.pace.insist([&] {
        sql::Transaction tx(db_, {.lock_wait = work_.settings.lock_wait});
        state::forget_swept_keys(tx, *store_, wave);
        tx.commit();
      });
    }
  }
  track.waiting = 0;
  track.is_open = false;
}

void Sweeper::warn(std::string warning) {
  if (std::ranges::count(warnings_, warning) == 0) warnings_.push_back(std::move(warning));
}

}  // namespace sexton::retention
