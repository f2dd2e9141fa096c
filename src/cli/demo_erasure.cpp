#include "cli/demo_erasure.h"

#include <fmt/core.h>

#include "cli/counts_view.h"
#include "erasure/install.h"
#include "erasure/passes.h"
#include "erasure/restore.h"

namespace sexton::cli {
namespace {

using sql::Sql;

constexpr sql::Pattern late_write = "INSERT INTO workflows (status, user_id) VALUES ('running', 7)";

// Each step is a run of its own, as each command is.
class Story {
 public:
  Story(Context& context, const config::Config& config, const sql::Url& url,
        sql::Connection& application)
      : context_(context),
        config_(config),
        around_(context.surroundings(url, false)),
        application_(application) {}

  void tell() {
    erasure::Site site(config_, around_);
    erasure::Installer(site).run("demo");
    heading("5. sexton install, and then sexton erase user 7");
    show_live_rows("Before");
    erase(false);
    show_live_rows("At once");

    heading("6. A late write");
    write_late();

    heading("7. sexton restore user 7");
    run([](erasure::Service& service) {
      erasure::restore(service, state::ids_of(erasure::restorable(service, "user", {"7"})),
                       {"demo"});
    });
    show_live_rows("Now");

    heading("8. sexton erase user 7 --purge");
    Counts counts = erase(true).tables;
    std::erase_if(counts, [](const auto& entry) { return entry.second.total() == 0; });
    context_.report(counts_table(counts, Tense::done));
    context_.report(Page{{}});
    write_late();
    context_.report(Page{{}});
  }

 private:
  void heading(const std::string& text) { context_.report(Page{{}, {text, Style::good}, {}}); }

  erasure::Report run(const std::function<void(erasure::Service&)>& work) {
    erasure::Site site(config_, around_);
    erasure::Service service(site, {}, false);
    work(service);
    return service.report();
  }

  erasure::Report erase(bool purge) {
    return run([&](erasure::Service& service) {
      erasure::Erasure(service, {"user", {"7"}, {"demo"}, purge}).run();
    });
  }

  void show_live_rows(std::string_view when) {
    const sql::Rows row = sql::read(
        application_, Sql("SELECT (SELECT count(*) FROM workflows_live WHERE user_id = 7),"
                          " (SELECT count(*) FROM workflows WHERE user_id = 7)"));
    context_.report(Page{{fmt::format("  {}, workflows_live shows {} of their {} workflows.", when,
                                      row.at(0, 0).integer(), row.at(0, 1).integer())}});
  }

  void write_late() {
    std::string answer = "accepted";
    try {
      sql::Transaction tx(application_);
      tx.execute(Sql(late_write));
    } catch (const sql::Failure& failure) {
      answer = std::string("refused: ") + failure.what();
    }
    context_.report(Page{{fmt::format("  {}", late_write.text), Style::faint}, {"  " + answer}});
  }

  Context& context_;
  const config::Config& config_;
  cascade::Surroundings around_;
  sql::Connection& application_;
};

}  // namespace

void show_erasure(Context& context, const config::Config& config, const sql::Url& url,
                  sql::Connection& application) {
  Story(context, config, url, application).tell();
}

}  // namespace sexton::cli
