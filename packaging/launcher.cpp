// The tarball's bin/sexton. It is linked statically, and starts the real program with the loader,
// the libraries and the modules in ../lib/sexton, so that nothing depends on the system's.

#include <sys/auxv.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

// NOLINTBEGIN(concurrency-mt-unsafe): there is one thread
namespace {

// Where Debian, Red Hat, SUSE and Alpine keep their certificate authorities.
constexpr std::array authority_files{
    "/etc/ssl/certs/ca-certificates.crt", "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};

bool is_readable(const char* path) {
  return access(path, R_OK) == 0;
}

// The folder above this program's, with links resolved. Empty if it cannot be found.
std::string find_prefix() {
  std::array<char, PATH_MAX> resolved{};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes an address
  const auto* started_as = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  if (realpath("/proc/self/exe", resolved.data()) == nullptr &&
      realpath(started_as, resolved.data()) == nullptr) {
    return {};
  }
  const std::string program = resolved.data();
  return program.substr(0, program.rfind('/', program.rfind('/') - 1));
}

// The system's modules are built for another C library, so they are never used.
void choose_modules(const std::string& libraries) {
  setenv("GCONV_PATH", (libraries + "/gconv").c_str(), 1);
  setenv("MARIADB_PLUGIN_DIR", (libraries + "/mariadb").c_str(), 1);
  setenv("OPENSSL_MODULES", (libraries + "/ossl-modules").c_str(), 1);
  setenv("SASL_PATH", (libraries + "/sasl2").c_str(), 1);
}

// The user's choice comes first, and then the system's data, which its updates keep current.
void choose_data(const std::string& data) {
  for (const char* file : authority_files) {
    if (is_readable(file)) setenv("SSL_CERT_FILE", file, 0);
  }
  setenv("SSL_CERT_FILE", (data + "/ca-certificates.crt").c_str(), 0);
  // Some minimal systems keep UTC alone.
  if (!is_readable("/usr/share/zoneinfo/Europe/Berlin")) {
    setenv("TZDIR", (data + "/zoneinfo").c_str(), 0);
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::string prefix = find_prefix();
  if (prefix.find_first_of(":;") != std::string::npos) {
    std::fprintf(stderr,
                 "sexton: libraries cannot be loaded from %s, since it has ':' or ';'\n%s\n",
                 prefix.c_str(), "  move the folder, or rename it");
    return 2;
  }
  const std::string libraries = prefix + "/lib/sexton";
  choose_modules(libraries);
  choose_data(prefix + "/share/sexton");

  // The loader has the program's name, because ps and pkill go by the file that was started.
  std::vector<std::string> words{
      libraries + "/sexton", "--library-path", libraries, "--argv0", "sexton",
      libraries + "/program"};
  std::vector<char*> arguments;
  arguments.reserve(words.size() + std::size_t(argc));
  for (std::string& word : words) arguments.push_back(word.data());
  for (int i = 1; i < argc; ++i) arguments.push_back(argv[i]);
  arguments.push_back(nullptr);
  execv(arguments.front(), arguments.data());
  std::perror(("sexton: cannot start " + words.front()).c_str());
  std::fputs("  keep the unpacked folder whole, and link to bin/sexton instead of copying it\n",
             stderr);
  return 1;
}
// NOLINTEND(concurrency-mt-unsafe)
