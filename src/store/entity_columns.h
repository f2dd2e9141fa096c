#pragma once

#include <set>
#include <string>

#include "store/store.h"

// The tables that triggers write and views show keep a qualified ID (see base/entity_id.h) in two
// columns, `entity_id` and then `tenant_id`.
namespace sexton::store {

void write_entity_id(Values& values, const std::string& qualified);
std::string read_entity_id(Fields& fields);

// Returns a condition on those columns that every row with one of these qualified IDs meets. A row
// with one ID's tenant and another's ID meets it too, so the caller compares what it has read.
sql::Sql may_have_ids(const Store& store, const std::string& entity_type, const Names& qualified);

// Returns those of `asked` that are the ID `stored`. An ID without a tenant stands for any tenant.
Names ids_matching(const std::set<std::string>& asked, const std::string& stored);

}  // namespace sexton::store
