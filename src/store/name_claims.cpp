#include "store/name_claims.h"

#include "store/table_name.h"

namespace sexton::store {
namespace {

const Names name_claim_columns{"service",      "claim_id", "epoch",  "since",
                               "installation", "address",  "server", "revision"};

}  // namespace

NameClaims read_name_claims(sql::Transaction& tx, const Store& store) {
  const sql::Rows rows = tx.query(
      sql::Sql("SELECT {} FROM {}", sql::name_list(name_claim_columns), store.table("name_claim")));
  NameClaims claims;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    std::string service;
    protocol::NameClaim claim;
    Fields(rows, row) >> service >> claim.id >> claim.epoch >> claim.since >> claim.installation >>
        claim.address >> claim.server >> claim.revision;
    claims[service] = std::move(claim);
  }
  return claims;
}

void save_name_claim(sql::Transaction& tx, const Store& store, const std::string& service,
                     const protocol::NameClaim& claim) {
  Values row(name_claim_columns.size());
  row << service << claim.id << claim.epoch << claim.since << claim.installation << claim.address
      << claim.server << claim.revision;
  store.insert(tx, "name_claim", name_claim_columns, row,
               store.state_dialect().on_conflict(
                   {"service"}, {name_claim_columns.begin() + 1, name_claim_columns.end()}));
}

sql::StateTable name_claim_table() {
  using Type = sql::StateColumn::Type;
  return {"sexton_name_claim",
          {{"service", Type::name, required},
           {"claim_id", Type::name},
           {"epoch", Type::integer, required},
           {"since", Type::time, required},
           {"installation", Type::name, required},
           {"address", Type::name},
           {"server", Type::name},
           {"revision", Type::integer, required}},
          {"service"}};
}

}  // namespace sexton::store
