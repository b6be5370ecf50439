# A program for each fuzz_*.c: with libFuzzer, or else as a test that replays regressions/NAME.

if(WHYSLOW_FUZZ AND NOT CMAKE_C_COMPILER_ID MATCHES "Clang")
  message(FATAL_ERROR "WHYSLOW_FUZZ needs clang: configure with -DCMAKE_C_COMPILER=clang")
endif()

add_compile_options(-UNDEBUG)
add_library(fuzz_support STATIC examples.c files.c judged_trace.c loopback.c strict_sink.c)
target_compile_definitions(fuzz_support PRIVATE WS_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
target_link_libraries(fuzz_support PUBLIC whyslow_cli)

file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz_*.c)
foreach(source ${fuzz_sources})
  get_filename_component(name ${source} NAME_WE)
  string(REPLACE fuzz_ regressions/ folder ${name})
  file(GLOB regressions CONFIGURE_DEPENDS ${folder}/*)
  if(WHYSLOW_FUZZ)
    add_executable(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  elseif(regressions)
    add_executable(${name} ${source} replay.c)
    add_test(NAME ${name} COMMAND ${name} ${regressions})
    set_tests_properties(${name} PROPERTIES TIMEOUT 120)
  else()
    add_library(${name} OBJECT ${source}) # so that it keeps up with the library
  endif()
  target_link_libraries(${name} PRIVATE fuzz_support)
endforeach()
