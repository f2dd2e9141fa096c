#pragma once

#include "sql/catalog.h"

// Tables that an application needs whole, whatever their age and whoever wrote their rows. Only
// their names tell them apart.
namespace sexton::discovery {

// Whether the table looks like a record of who did what, which an operator may have to keep.
bool is_audit_log(const sql::Table& table);

// Whether the table looks like an audit log, or like the application's menus or settings.
bool is_administrative(const sql::Table& table);

}  // namespace sexton::discovery
