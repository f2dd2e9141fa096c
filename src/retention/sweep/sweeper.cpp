#include "retention/sweep/sweeper.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "retention/sweep/page_walk.h"
#include "retention/sweep/remaining_dependents.h"
#include "retention/task.h"

namespace sexton::retention {
namespace {

// Where keys are written into a statement's text, whose length the server limits.
constexpr std::int64_t wave_of_listed_keys = 50'000;

// A statement carries up to a wave of keys, so small batches need small waves.
constexpr std::int64_t most_batches_in_a_wave = 32;

std::int64_t wave_for(const sql::Traits& traits, const cascade::BatchSizer::Aims& aims) {
  const std::int64_t wave = traits.address_ranges ? sweep_wave : wave_of_listed_keys;
  return std::min(wave, aims.fixed_size.value_or(aims.rows) * most_batches_in_a_wave);
}

}  // namespace

Sweeper::Sweeper(const cascade::BatchContext& work, cascade::WorkerPool& worker_pool,
                 const store::Store* store, const cascade::BatchSizer::Aims& aims,
                 const erasure::DeletionPublisher* publisher, const cascade::Protection& protection)
    : work_(work),
      worker_pool_(worker_pool),
      store_(store),
      aims_(aims),
      publisher_(publisher),
      protection_(protection),
      wave_(wave_for(worker_pool.db().dialect().traits(), aims)) {
  for (const cascade::Node& node : work.plan.nodes) {
    for (const cascade::Step& step : node.steps) {
      const auto has_link = [&](const Track& each) {
        return each.swept_link.step().link == step.link;
      };
      if (!step.node || std::ranges::any_of(tracks_, has_link)) continue;
      tracks_.push_back({SweptLink(work.plan, step, worker_pool.db().dialect())});
    }
  }
}

std::int64_t Sweeper::defer(const cascade::Batch& batch, const cascade::Step& step,
                            const sql::Rows& keys) {
  Track& track = *std::ranges::find(tracks_, step.link,
                                    [](const Track& each) { return each.swept_link.step().link; });
  if (batch.dry_run) return track.swept_link.count(batch.tx, keys);
  ensure(store_ != nullptr, "a sweep has a table for its keys");
  store::save_swept_keys(batch.tx, *store_, track.swept_link.name(), keys);
  const std::scoped_lock lock(mutex_);
  track.waiting += std::ssize(keys);
  track.is_open = true;
  return 0;
}

void Sweeper::resume() {
  if (store_ == nullptr) return;
  std::vector<store::SweptLinkName> links;
  try {
    work_.run_control.insist([&] {
      sql::Transaction tx(worker_pool_.db(), {.read_only = true});
      links = store::swept_links(tx, *store_);
    });
  } catch (const sql::Failure& failure) {
    if (failure.cause() != sql::Cause::denied) throw;
    warnings_.push_back(fmt::format("cannot look for an unfinished sweep: {}", failure.what()));
  }
  for (const store::SweptLinkName& link : links) {
    const auto track = std::ranges::find(
        tracks_, link.id, [](const Track& each) { return each.swept_link.name().id; });
    if (track == tracks_.end()) {
      warnings_.push_back(fmt::format(
          "a sweep along {} is unfinished, and no policy of this run has that link", link.label));
      continue;
    }
    // Their parents have gone, so nothing tells whose rows they are.
    if (protection_.has_holds() &&
        protection_.is_in_entity_tree(track->swept_link.step().near().relation)) {
      track->left = {"a legal hold may protect them"};
      continue;
    }
    track->is_open = true;
  }
  by_table(&Track::is_open, [&](Track& track, cascade::WorkerPool& worker_pool) {
    work_.run_control.set_activity("finishing the sweep of " +
                                   track.swept_link.family().table->label);
    if (can_walk(track)) walk(track, worker_pool, true);
    finish(track, worker_pool);
  });
}

// Short of a whole wave, so that the next batches of roots still fit in this one.
std::int64_t Sweeper::nearly_a_wave() const {
  return wave_ - wave_ / 5;
}

bool Sweeper::has_full_wave() {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(tracks_,
                             [&](const Track& each) { return each.waiting >= nearly_a_wave(); });
}

void Sweeper::walk(bool all) {
  const std::int64_t enough = all ? 1 : nearly_a_wave();
  by_table([&](const Track& track) { return track.waiting >= enough; },
           [&](Track& track, cascade::WorkerPool& worker_pool) {
             can_walk(track) ? walk(track, worker_pool, all) : finish(track, worker_pool);
           });
}

void Sweeper::finish() {
  by_table(&Track::is_open,
           [&](Track& track, cascade::WorkerPool& worker_pool) { finish(track, worker_pool); });
}

// Two links from one table may lead to the same rows, so they take turns.
void Sweeper::by_table(const std::function<bool(const Track&)>& is_due,
                       const std::function<void(Track&, cascade::WorkerPool&)>& work) {
  std::map<std::size_t, std::vector<Track*>> due;
  for (Track& track : tracks_) {
    if (is_due(track)) due[track.swept_link.step().family].push_back(&track);
  }
  std::vector<cascade::WorkerPool::PoolTask> pool_tasks;
  pool_tasks.reserve(due.size());
  for (const auto& entry : due) {
    pool_tasks.emplace_back([&](cascade::WorkerPool& worker_pool) {
      for (Track* track : entry.second) work(*track, worker_pool);
    });
  }
  worker_pool_.divide(pool_tasks);
}

bool Sweeper::can_walk(const Track& track) const {
  return !work_.dry_run && worker_pool_.db().dialect().traits().address_ranges &&
         track.swept_link.family().leaf;
}

store::SweptKeys Sweeper::read(sql::Connection& db, const Track& track, std::int64_t after) {
  store::SweptKeys found;
  work_.run_control.insist([&] {
    sql::Transaction tx(db, {.read_only = true});
    found = store::read_swept_keys(tx, *store_, track.swept_link.name(),
                                   track.swept_link.step().key.size(), after, wave_);
  });
  return found;
}

void Sweeper::walk(Track& track, cascade::WorkerPool& worker_pool, bool all) {
  while (all || track.waiting >= nearly_a_wave()) {
    const store::SweptKeys wave = read(worker_pool.db(), track, track.walked_to);
    track.waiting = wave.entries.empty() ? 0 : track.waiting - std::ssize(wave.keys);
    if (wave.entries.empty()) return;
    walk_pages(work_, worker_pool, track.swept_link, wave.keys, aims_);
    track.walked_to = wave.entries.back();
  }
}

void Sweeper::finish(Track& track, cascade::WorkerPool& worker_pool) {
  sql::Connection& db = worker_pool.db();
  RemainingDependents remaining_dependents(work_, worker_pool, track.swept_link, aims_, publisher_);
  track.left.reset();
  for (store::SweptKeys wave = read(db, track, 0); !wave.entries.empty();
       wave = read(db, track, wave.entries.back())) {
    std::optional<cascade::Cause> cause = remaining_dependents.take(wave.keys);
    work_.run_control.retry_while_locked([&] { return cause && cause->locked; },
                                         [&] { cause = remaining_dependents.take(wave.keys); });
    if (cause) {
      if (!track.left || cause->locked) track.left = cause;
    } else if (!work_.dry_run) {
      work_.run_control.insist([&] {
        sql::Transaction tx(db, {.lock_wait = work_.settings.lock_wait});
        store::forget_swept_keys(tx, *store_, wave);
        tx.commit();
      });
    }
  }
  track.waiting = 0;
  track.is_open = false;
}

std::vector<std::string> Sweeper::warnings() const {
  std::vector<std::string> all = warnings_;
  for (const Track& track : tracks_) {
    if (!track.left) continue;
    all.push_back(fmt::format("the sweep along {} leaves rows for a later run: {}",
                              track.swept_link.name().label, track.left->text));
  }
  return all;
}

bool Sweeper::has_left_locked_rows() const {
  return std::ranges::any_of(tracks_,
                             [](const Track& each) { return each.left && each.left->locked; });
}

}  // namespace sexton::retention
