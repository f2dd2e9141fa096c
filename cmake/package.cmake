# What `cmake --install` and the Debian package hold, and the launcher that the tarball adds.

include(CheckLinkerFlag)
include(GNUInstallDirs)

check_linker_flag(CXX -static CAN_LINK_STATICALLY)
if(CAN_LINK_STATICALLY AND NOT SEXTON_SANITIZE)
  add_executable(launcher packaging/launcher.cpp)
  target_link_options(launcher PRIVATE -static)
  add_dependencies(sexton launcher)
endif()

install(TARGETS sexton)
install(FILES packaging/sexton.schema.json docs/events.schema.json src/http/openapi.json
  DESTINATION ${CMAKE_INSTALL_DATADIR}/sexton)
install(DIRECTORY packaging/kubernetes packaging/monitoring DESTINATION ${CMAKE_INSTALL_DATADIR}/sexton
  PATTERN *.test.yaml EXCLUDE)
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

install(CODE "
  set(program \"$<TARGET_FILE:sexton>\")
  set(unit \"${PROJECT_SOURCE_DIR}/packaging/sexton.service.in\")
  set(bin \"${CMAKE_INSTALL_BINDIR}\")
  set(data \"${CMAKE_INSTALL_DATADIR}\")
  set(man \"${CMAKE_INSTALL_MANDIR}\")")
install(SCRIPT packaging/generate.cmake)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Sexton project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "retention and erasure for PostgreSQL, MySQL and SQLite")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Deletes expired rows in batches, and erases an entity with all that refers\nto it, across services.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The unit reloads the agent with /bin/kill, which is in procps.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, procps, tzdata")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libsasl2-modules-gssapi-mit, systemd")
include(CPack)
