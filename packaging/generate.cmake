# Runs at install time, when the program can describe itself and the prefix is known.
# cmake/package.cmake sets its variables.

get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)
get_filename_component(bin "${bin}" ABSOLUTE BASE_DIR "${prefix}")

# Installs what a command prints. Its arguments are those of execute_process.
macro(install_output path)
  get_filename_component(installed "${path}" ABSOLUTE BASE_DIR "${prefix}")
  get_filename_component(folder "${installed}" DIRECTORY)
  set(target "$ENV{DESTDIR}${installed}")
  message(STATUS "Installing: ${target}")
  file(INSTALL DESTINATION "${folder}" TYPE DIRECTORY FILES "")
  execute_process(${ARGN} OUTPUT_FILE "${target}" COMMAND_ERROR_IS_FATAL ANY)
  file(CHMOD "${target}" PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
  list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${installed}")
endmacro()

# Debian's zsh looks in one folder for packages, and in another under /usr/local.
set(zsh site-functions)
if(prefix STREQUAL "/usr")
  set(zsh vendor-completions)
endif()

install_output(${man}/man1/sexton.1.gz COMMAND "${program}" generate man COMMAND gzip -9n)
install_output(${data}/bash-completion/completions/sexton COMMAND "${program}" generate bash)
install_output(${data}/zsh/${zsh}/_sexton COMMAND "${program}" generate zsh)
install_output(${data}/fish/vendor_completions.d/sexton.fish COMMAND "${program}" generate fish)

install_output(lib/systemd/system/sexton.service COMMAND "${CMAKE_COMMAND}" -E cat "${unit}")
file(READ "${unit}" text)
string(CONFIGURE "${text}" text @ONLY)
file(WRITE "${target}" "${text}")
