cmake_minimum_required(VERSION 3.16)
project(vln_tta_ros)

set(INTERFACE_DEPENDENCIES action_msgs builtin_interfaces geometry_msgs sensor_msgs std_msgs)
file(GLOB INTERFACES RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS
  msg/*.msg srv/*.srv action/*.action)
include(tools/interfaces.cmake)

# The generated interfaces and our code share one Python package, and so one __init__.py.
# ament_python_install_package cannot install a second package of that name.
configure_file(${PROJECT_NAME}/__init__.py
  rosidl_generator_py/${PROJECT_NAME}/__init__.py COPYONLY)
ament_get_python_install_dir(PYTHON_DIR)
install(DIRECTORY ${PROJECT_NAME} sim_bridge DESTINATION ${PYTHON_DIR}
  PATTERN "__pycache__" EXCLUDE PATTERN "*.pyc" EXCLUDE)
# The journal is written without ROS, from the definitions themselves.
install(DIRECTORY msg DESTINATION ${PYTHON_DIR}/${PROJECT_NAME}/storage)
install(DIRECTORY config models DESTINATION ${PYTHON_DIR}/${PROJECT_NAME})

install(PROGRAMS scripts/navigator scripts/adapter scripts/pilot scripts/watchdog scripts/console
  scripts/sim_bridge scripts/sim_robot scripts/vln-tta DESTINATION lib/${PROJECT_NAME})
install(PROGRAMS scripts/vln-tta DESTINATION bin)
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME})

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  ament_add_pytest_test(pytest test TIMEOUT 4500 WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
