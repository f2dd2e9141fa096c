#include "http/files.h"

namespace sexton::http {
namespace {

using Texts = std::map<std::string_view, std::string_view>;

const Texts files{
#include "files.inc"  // which cmake/embed.cmake writes
};

const Texts types{{".html", "text/html; charset=utf-8"},
                  {".css", "text/css; charset=utf-8"},
                  {".js", "text/javascript; charset=utf-8"},
                  {".svg", "image/svg+xml"},
                  {".json", "application/json"}};

}  // namespace

std::optional<Response> find_file(std::string_view path) {
  if (!path.starts_with('/')) return std::nullopt;
  const auto found = files.find(path == "/" ? "index.html" : path.substr(1));
  if (found == files.end()) return std::nullopt;
  const auto& [name, text] = *found;
  return Response{.body = std::string(text),
                  .type = std::string(types.at(name.substr(name.rfind('.'))))};
}

}  // namespace sexton::http
