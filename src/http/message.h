#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "exports/spool.h"

namespace sexton::http {

using Pairs = std::vector<std::pair<std::string, std::string>>;

// An HTTP request, read in full.
struct Request {
  std::string method;
  std::string path;
  Pairs query;                                 // decoded
  std::map<std::string, std::string> headers;  // by name, in lower case
  std::string body;
};

struct Response {
  int status = 200;
  std::string body;
  std::string type = "application/json";
  Pairs headers;
  std::shared_ptr<const exports::Spool> file;  // if set, it is sent in place of `body`
};

// An error whose status does not follow from its kind.
class Rejection : public Error {
 public:
  Rejection(int status, const std::string& message, std::string hint = {})
      : Error(status < 500 ? ErrorKind::usage : ErrorKind::transient, message, std::move(hint)),
        status_(status) {}

  int status() const { return status_; }

 private:
  int status_;
};

}  // namespace sexton::http
