# Generates the project's INTERFACES, which use the packages in INTERFACE_DEPENDENCIES.
foreach(package ament_cmake ament_cmake_python rosidl_default_generators ${INTERFACE_DEPENDENCIES})
  find_package(${package} REQUIRED)
endforeach()
rosidl_generate_interfaces(${PROJECT_NAME} ${INTERFACES} DEPENDENCIES ${INTERFACE_DEPENDENCIES})

# CMake refuses to export a header folder inside the sources, as NumPy's is when it lies in .venv.
set(PYTHON_BINDINGS ${PROJECT_NAME}__rosidl_generator_py)
if(TARGET ${PYTHON_BINDINGS})
  get_target_property(HEADERS ${PYTHON_BINDINGS} INTERFACE_INCLUDE_DIRECTORIES)
  if(HEADERS)
    list(TRANSFORM HEADERS REPLACE "^(/.*)$" "$<BUILD_INTERFACE:\\1>")
    set_target_properties(${PYTHON_BINDINGS} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${HEADERS}")
  endif()
endif()
