#include "base/clock.h"
#include "fixture.h"
#include "sql/vacuum.h"

namespace sexton::sql {
namespace {

using namespace std::chrono_literals;

const Index& index_named(const Table& table, const std::string& name) {
  const auto found = std::ranges::find(table.indexes, name, &Index::name);
  if (found == table.indexes.end()) throw std::runtime_error("the catalog lacks " + name);
  return *found;
}

TEST_F(Conformance, FailuresHaveTheirCause) {
  setup({"CREATE TABLE strict_rows (id INT PRIMARY KEY, n INT CHECK (n > 0))",
         "INSERT INTO strict_rows VALUES (1, 1)"});
  EXPECT_EQ(cause_of("INSERT INTO strict_rows VALUES (1, 1)"), Cause::duplicate);
  EXPECT_EQ(cause_of("UPDATE strict_rows SET n = 0"), Cause::rejected);
  EXPECT_EQ(cause_of("DELETE FROM strict_rows WHERE nope = 1"), Cause::invalid);
  EXPECT_EQ(cause_of("DELETE FROM strict_rows WHERE id = " + pick("?", "$1", "?")), Cause::invalid);
  EXPECT_EQ(cause_of("SELECT 1; DELETE FROM strict_rows"), Cause::invalid);
  EXPECT_EQ(cause_of([&] { read(*db, Sql("DELETE FROM strict_rows")); }), Cause::denied);
  EXPECT_EQ(commit(Sql("UPDATE strict_rows SET n = 1")), 1)
      << "a row counts though it did not change";
  EXPECT_EQ(commit(Sql("UPDATE strict_rows SET n = 1 WHERE id = 2")), 0);
}

TEST_F(Conformance, ATriggersOwnErrorIsARejection) {
  setup({"CREATE TABLE watched (id INT PRIMARY KEY)", "INSERT INTO watched VALUES (1)"});
  EXPECT_FALSE(table("watched").delete_triggers);
  if (on_postgres()) {
    setup(
        {"CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RAISE "
         "insufficient_privilege; END$$"});
  }
  setup({"CREATE TRIGGER on_update /* insert */ BEFORE DELETE ON watched FOR EACH ROW " +
         pick("BEGIN SELECT RAISE(ROLLBACK, 'no'); END", "EXECUTE FUNCTION refuse()",
              "SIGNAL SQLSTATE '45000'")});
  EXPECT_TRUE(table("watched").delete_triggers);
  EXPECT_FALSE(table("watched").update_triggers);
  EXPECT_EQ(cause_of("DELETE FROM watched"), Cause::rejected);
}

TEST_F(Conformance, ALockedRowIsGivenUpOnOrSkipped) {
  setup({"CREATE TABLE wanted (id INT PRIMARY KEY)", "INSERT INTO wanted VALUES (1), (2)"});
  const auto take = [&](Transaction& tx, Pattern condition, Lock lock) {
    return tx.query(Sql("SELECT id FROM wanted WHERE {} {}", Sql(condition),
                        dialect.lock(table("wanted"), lock)));
  };
  const auto other = open();
  Transaction holder(*other);
  take(holder, "id = 1", Lock::wait);
  EXPECT_EQ(cause_of([&] {
              Transaction tx(*db, {.lock_wait = 10ms});
              take(tx, "id = 1", Lock::wait);
            }),
            Cause::contended);
  EXPECT_EQ(lines(Sql("SELECT count(*) FROM wanted")), Lines{"2"});
  if (dialect.traits().single_writer) return;
  Transaction tx(*db);
  const Rows free = take(tx, "id > 0", Lock::skip);
  ASSERT_EQ(free.size(), 1U);
  EXPECT_EQ(free.at(0, 0).integer(), 2);
}

TEST_F(Conformance, ADeleteTakesALimitAndRollsBack) {
  setup({"CREATE TABLE limited (id INT PRIMARY KEY)",
         "INSERT INTO limited VALUES (1), (2), (3), (4)"});
  const Relation limited{&table("limited")};
  {
    Transaction tx(*db);
    EXPECT_EQ(tx.execute(dialect.remove(limited, Sql("id > 1"), 2)), on_postgres() ? 3 : 2);
    if (dialect.traits().delete_returning) {
      EXPECT_EQ(tx.query(Sql("{} RETURNING id", dialect.remove(limited, Sql("id = 1"), 0))).size(),
                1U);
    }
  }
  EXPECT_EQ(lines(Sql("SELECT count(*) FROM limited")), Lines{"4"});
}

TEST_F(Conformance, APipelinesQueryFollowsItsChange) {
  setup({"CREATE TABLE piped (id INT PRIMARY KEY)", "INSERT INTO piped VALUES (1), (2), (3)"});
  const Sql change("DELETE FROM piped WHERE id > {}", Value::integer(1));
  const Sql check("SELECT count(*) FROM piped");
  const auto failure_of = [&](const Sql& first, const Sql& second) {
    return cause_of([&] { Transaction(*db).pipeline({first}, second); });
  };
  EXPECT_EQ(failure_of(Sql("INSERT INTO piped VALUES (1)"), check), Cause::duplicate);
  EXPECT_EQ(failure_of(change, Sql("SELECT nope FROM piped")), Cause::invalid);
  if (on_postgres()) {
    const Sql cut("SELECT pg_terminate_backend(pg_backend_pid())");
    EXPECT_EQ(failure_of(cut, check), Cause::disconnected);
    EXPECT_EQ(failure_of(change, cut), Cause::disconnected);
  }
  Transaction tx(*db);
  const Piped answer = tx.pipeline({change, change}, check);
  EXPECT_EQ(answer.matched, (std::vector<std::int64_t>{2, 0}));
  EXPECT_EQ(answer.rows.at(0, 0).integer(), 1);
}

TEST_F(Conformance, ARehearsalChecksButDoesNotRun) {
  setup({"CREATE TABLE stage (id INT PRIMARY KEY)", "INSERT INTO stage VALUES (1)"});
  Transaction tx(*db);
  EXPECT_EQ(cause_of([&] { tx.inspector().rehearse(Sql("DELETE FROM stage WHERE nope = 1")); }),
            Cause::invalid);
  tx.inspector().rehearse(Sql("DELETE FROM stage WHERE id = {}", Value::integer(1)));
  EXPECT_EQ(tx.query(Sql("SELECT id FROM stage")).size(), 1U);
  EXPECT_LT(std::chrono::abs(tx.inspector().now() - system_clock().now()), 10min);
}

TEST_F(Conformance, AnEstimateIsNearTheCount) {
  setup({"CREATE TABLE digits (n INT)",
         "INSERT INTO digits VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)",
         "CREATE TABLE many (id INTEGER PRIMARY KEY, pad CHAR(200))",
         "INSERT INTO many SELECT 3 * (a.n * 10000 + b.n * 1000 + c.n * 100 + d.n * 10 + e.n), 'x'"
         " FROM digits a, digits b, digits c, digits d, digits e WHERE a.n < 5 ORDER BY 1"});
  if (on_mysql()) setup({"ANALYZE TABLE many"});
  Transaction tx(*db, {.read_only = true});
  EXPECT_NEAR(tx.inspector().estimate({&table("many")}, Sql("id < 75000")), 25'000, 8'000);
  EXPECT_NEAR(tx.inspector().estimate({&table("digits")}, Sql("n < 4")), 4, 1);
}

TEST_F(Conformance, TheCatalogListsColumnsKeysAndIndexes) {
  setup(
      {"CREATE TABLE shop (region VARCHAR(2) NOT NULL, no INT NOT NULL, PRIMARY KEY (no, region))",
       "CREATE TABLE sale (code INT NOT NULL, region VARCHAR(2), no INT DEFAULT 7, price "
       "DECIMAL(9, 2),"
       " twice INT GENERATED ALWAYS AS (code * 2) STORED,"
       " FOREIGN KEY (no, region) REFERENCES shop (no, region) ON DELETE SET NULL)",
       "CREATE UNIQUE INDEX sale_code ON sale (code)",
       "CREATE INDEX sale_price ON sale (price, code)",
       "CREATE VIEW sales AS SELECT code FROM sale", "INSERT INTO sale (code) VALUES (1)"});
  const Table& sale = table("sale");
  EXPECT_EQ(table("shop").primary_key, (Lines{"no", "region"}));
  EXPECT_EQ(names_of(sale.key()), Lines{"code"});
  EXPECT_EQ(index_named(sale, "sale_price").columns, (Lines{"price", "code"}));
  EXPECT_FALSE(index_named(sale, "sale_price").unique);
  EXPECT_EQ(sale.column("price")->type_class, TypeClass::decimal);
  EXPECT_TRUE(sale.column("price")->nullable);
  EXPECT_TRUE(sale.column("twice")->generated);
  EXPECT_EQ(lines(Sql("SELECT {} FROM sale", sale.column("no")->default_value.value())),
            Lines{"7"});
  ASSERT_EQ(sale.foreign_keys.size(), 1U);
  const ForeignKey& key = sale.foreign_keys.front();
  EXPECT_EQ(key.to, &table("shop"));
  EXPECT_EQ(key.columns, (Lines{"no", "region"}));
  EXPECT_EQ(key.to_columns, (Lines{"no", "region"}));
  EXPECT_EQ(key.on_delete, KeyAction::set_null);
  EXPECT_TRUE(table("sales").is_view);
  std::string statement = dialect.create_index(sale, sale.columns_named({"region", "price"}));
  if (on_postgres()) statement.erase(statement.find(" CONCURRENTLY"), 13);
  setup({statement});
  EXPECT_EQ(table("sale").indexes.size(), sale.indexes.size() + 1);
}

// MySQL has no partial indexes.
void expect_odd_indexes(const Table& odd) {
  EXPECT_FALSE(index_named(odd, "odd_present").partial);
  EXPECT_TRUE(index_named(odd, "odd_some").partial);
  EXPECT_EQ(index_named(odd, "odd_sum").columns, Lines{"a"});
  EXPECT_TRUE(odd.key().empty());
}

const Lines odd_indexes = {"CREATE TABLE odd (a INT NOT NULL, b INT)",
                           "CREATE INDEX odd_present ON odd (b) WHERE (\"b\" IS NOT NULL)",
                           "CREATE UNIQUE INDEX odd_some ON odd (a) WHERE b IS NOT NULL",
                           "CREATE UNIQUE INDEX odd_sum ON odd (a, (a + b))"};

TEST_F(Sqlite, TheCatalogReadsWhatWasMeant) {
  setup(odd_indexes);
  setup({"CREATE TABLE Owner (Id INTEGER PRIMARY KEY, Name TEXT UNIQUE, rowid INT, at DATETIME)",
         "CREATE TABLE pet (a REFERENCES OWNER, b REFERENCES owner (NAME), c REFERENCES absent, k "
         "PRIMARY KEY) WITHOUT ROWID",
         "CREATE VIRTUAL TABLE words USING fts5 (body)",
         "CREATE VIEW broken AS SELECT * FROM absent"});
  expect_odd_indexes(table("odd"));
  EXPECT_EQ(names_of(table("Owner").key()), Lines{"Id"});
  EXPECT_EQ(table("Owner").address.column.name, "_rowid_");
  EXPECT_EQ(table("Owner").column("at")->type_class, TypeClass::dynamic);
  const Table& pet = table("pet");
  EXPECT_EQ(pet.address.kind, Address::Kind::none);
  ASSERT_EQ(pet.foreign_keys.size(), 2U);
  EXPECT_EQ(pet.foreign_keys[0].to_columns, Lines{"Id"});
  EXPECT_EQ(pet.foreign_keys[1].to_columns, Lines{"Name"});
  EXPECT_TRUE(table("words").unsupported && table("words_data").unsupported);
}

TEST_F(Sqlite, OnlyTheSchemaMayQuoteStringsAsNames) {
  setup(
      {"CREATE TABLE loose (id INT)", "CREATE TABLE notes (note)", "INSERT INTO loose VALUES (1)",
       R"(CREATE TRIGGER note AFTER DELETE ON loose BEGIN INSERT INTO notes VALUES ("gone"); END)"});
  EXPECT_EQ(cause_of(R"(DELETE FROM loose WHERE "idd" <> 1)"), Cause::invalid);
  EXPECT_EQ(commit(Sql(R"(DELETE FROM loose WHERE "id" = 1)")), 1);
  EXPECT_EQ(lines(Sql("SELECT note FROM notes")), Lines{"gone"});
}

TEST_F(Sqlite, NothingRunsAfterATriggerHasRolledBack) {
  setup({"CREATE TABLE undone (id INT)",
         "CREATE TRIGGER undo BEFORE INSERT ON undone WHEN new.id = 1 BEGIN SELECT RAISE(ROLLBACK, "
         "'no'); END"});
  Transaction tx(*db);
  EXPECT_EQ(cause_of([&] { tx.execute(Sql("INSERT INTO undone VALUES (1)")); }), Cause::rejected);
  EXPECT_EQ(cause_of([&] { tx.execute(Sql("INSERT INTO undone VALUES (2)")); }), Cause::other);
}

TEST_F(Sqlite, HandledKeysAreNotChecked) {
  setup({"CREATE TABLE held (id INTEGER PRIMARY KEY)", "CREATE TABLE holder (id REFERENCES held)",
         "INSERT INTO held VALUES (1)", "INSERT INTO holder VALUES (1)"});
  EXPECT_EQ(cause_of("DELETE FROM held"), Cause::rejected);
  Transaction tx(*db, {.keys_handled = true});
  EXPECT_EQ(tx.execute(Sql("DELETE FROM held")), 1);
  tx.commit();
}

TEST_F(Postgres, TheCatalogKnowsFamiliesAndDomains) {
  setup(odd_indexes);
  setup({"CREATE SCHEMA side", "CREATE DOMAIN short AS VARCHAR(3)",
         "CREATE DOMAIN shorter AS short",
         "CREATE TABLE side.whole (id SERIAL PRIMARY KEY, tag shorter) PARTITION BY HASH (id)",
         "CREATE TABLE piece PARTITION OF side.whole FOR VALUES WITH (MODULUS 1, REMAINDER 0)",
         "CREATE TABLE fans (id INT REFERENCES side.whole) PARTITION BY LIST (id)",
         "CREATE TABLE fan PARTITION OF fans DEFAULT",
         "CREATE RULE keep AS ON DELETE TO fan DO INSTEAD NOTHING", "CREATE TABLE mother ()",
         "CREATE TABLE father ()", "CREATE TABLE heir () INHERITS (mother, father)"});
  expect_odd_indexes(table("odd"));
  const Table& whole = table("side.whole");
  EXPECT_FALSE(whole.on_search_path);
  EXPECT_EQ(&table("piece").family(), &whole);
  EXPECT_EQ(whole.column("tag")->type, "character varying(3)");
  EXPECT_TRUE(whole.column("id")->auto_assigned);
  EXPECT_EQ(table("fans").foreign_keys.size(), 1U);
  EXPECT_TRUE(table("fan").foreign_keys.empty());
  EXPECT_TRUE(table("fans").delete_triggers);
  EXPECT_FALSE(whole.delete_triggers);
  EXPECT_TRUE(table("mother").unsupported && table("father").unsupported);
}

TEST_F(Postgres, HiddenRowsAreAnError) {
  setup({"CREATE TABLE veiled (id INT)",
         "ALTER TABLE veiled ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY"});
  EXPECT_TRUE(table("veiled").hides_rows);
  EXPECT_EQ(cause_of("SELECT * FROM veiled"), Cause::denied);
}

TEST_F(Postgres, AFailedTransactionDoesNotCommit) {
  Transaction tx(*db, {.statement_limit = 10ms});
  EXPECT_EQ(cause_of([&] { tx.query(Sql("SELECT pg_sleep(60)")); }), Cause::timed_out);
  EXPECT_EQ(cause_of([&] { tx.commit(); }), Cause::other);
}

TEST_F(Postgres, ALostConnectionIsOpenedAgain) {
  EXPECT_EQ(cause_of("SELECT pg_terminate_backend(pg_backend_pid())"), Cause::disconnected);
  EXPECT_EQ(lines(Sql("SHOW application_name")), Lines{"sexton"});
}

TEST_F(Postgres, VacuumNamesWhatStopsIt) {
  setup({"CREATE TABLE dusty (id INT)", "INSERT INTO dusty VALUES (1)"});
  Vacuum& vacuum = *db->vacuum();
  const StopFlag stop = false;
  const std::vector<DeadRows> dead = vacuum.dead_rows(table("dusty"));
  EXPECT_TRUE(dead.size() == 1 && dead.front().may_vacuum);
  EXPECT_EQ(vacuum.run(table("dusty"), stop), std::nullopt);
  EXPECT_EQ(vacuum.holders(), Lines{});

  const auto other = open();
  Transaction holder(*other);
  holder.execute(Sql("DECLARE held CURSOR FOR SELECT * FROM dusty"));
  const std::string pid(holder.query(Sql("SELECT pg_backend_pid()")).at(0, 0).bytes);
  commit(Sql("DELETE FROM dusty"));
  EXPECT_NE(vacuum.holders().at(0).find("snapshot in process " + pid), std::string::npos);
  holder.execute(Sql("LOCK dusty"));
  EXPECT_NE(vacuum.run(table("dusty"), stop).value().find("lock"), std::string::npos);
}

TEST_F(Postgres, NoErrorShowsAPassword) {
  EXPECT_EQ(describe({.text = "postgresql://me:hush@db:5/shop?password=hush"}),
            "postgres://db:5/shop");
  for (const char* text :
       {"postgres://me:hush/x@db/shop", "postgres://me:x@hush@db/shop", "postgres://me:hush",
        "postgres://me:1/hush@db", "postgres://me:hush%zz@db", "postgres://me:hush@[::1/shop",
        "postgres://db/shop&password=hush", "postgres://db?password=hush@x",
        "postgres://me:x@hush?y@db", "postgre://me:hush@db", "host=db password=hush"}) {
    try {
      ADD_FAILURE() << describe({.text = text});
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), ErrorKind::usage);
      EXPECT_EQ((error.what() + error.hint()).find("hush"), std::string::npos) << text;
    }
  }
}

}  // namespace
}  // namespace sexton::sql
