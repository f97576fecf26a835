# Third-party libraries. All are linked statically: with libLLVM.so and shared Abseil, starting
# hlod would take 30 ms and 50 MB more, and users would need both installed.

find_package(Threads REQUIRED)
find_package(Boost 1.81 CONFIG REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
set(ZLIB_USE_STATIC_LIBS ON)
find_package(ZLIB REQUIRED)
set(Protobuf_USE_STATIC_LIBS ON)
find_package(Protobuf REQUIRED)

# The imported MLIR and Abseil targets are the shared libraries, so the archives are named here.
find_program(HLOD_LLVM_CONFIG llvm-config-19 REQUIRED)
execute_process(COMMAND ${HLOD_LLVM_CONFIG} --prefix OUTPUT_VARIABLE llvm_root
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
add_library(hlod_dependencies INTERFACE)
target_include_directories(hlod_dependencies SYSTEM INTERFACE ${llvm_root}/include)
foreach(name MLIRIR MLIRSupport LLVMSupport LLVMDemangle)
  find_library(HLOD_${name} lib${name}.a HINTS ${llvm_root}/lib REQUIRED)
  target_link_libraries(hlod_dependencies INTERFACE ${HLOD_${name}})
endforeach()

find_library(HLOD_ABSL_BASE libabsl_base.a REQUIRED)
cmake_path(GET HLOD_ABSL_BASE PARENT_PATH absl_dir)
file(GLOB absl_archives ${absl_dir}/libabsl_*.a)
target_link_libraries(hlod_dependencies INTERFACE
  "$<LINK_GROUP:RESCAN,${absl_archives}>"
  Boost::headers nlohmann_json::nlohmann_json protobuf::libprotobuf ZLIB::ZLIB Threads::Threads)
