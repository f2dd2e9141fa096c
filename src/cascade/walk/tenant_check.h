#pragma once

#include <string>

#include "cascade/walk/batch_rows.h"
#include "cascade/walk/root_keys.h"

// A deletion that names a tenant is blocked by any row that it would delete or change, if that row
// names another tenant. PlanBuilder::read_tenants says which tables have a column for it.
namespace sexton::cascade {

// Whether a row with this value in Family::tenant is not `tenant`'s. NULL and an empty text name no
// tenant.
bool is_other_tenant(sql::Cell value, const std::string& tenant);

Cause other_tenant_in(const Family& family);

// After a batch's walk, stops the anchor of each deletion that has reached another tenant's row.
void stop_at_other_tenants(const Batch& batch, BatchRows& batch_rows, const Tenants& tenants);

}  // namespace sexton::cascade
