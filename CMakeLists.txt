cmake_minimum_required(VERSION 3.21)
project(headpose_ros)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(sensor_msgs REQUIRED)
find_package(std_msgs REQUIRED)
include(cmake/drop_missing_includes.cmake)

file(GLOB messages RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS msg/*.msg)
rosidl_generate_interfaces(${PROJECT_NAME} ${messages}
  DEPENDENCIES builtin_interfaces geometry_msgs sensor_msgs std_msgs)

# Not ament_python_install_package, whose targets clash with those of the messages. They bring an
# empty __init__.py, which CMake would keep if its time were close to that of the real one.
set(modules "${PYTHON_INSTALL_DIR}/${PROJECT_NAME}")
if(NOT AMENT_CMAKE_SYMLINK_INSTALL)  # links always replace, and are made before any CODE runs
  install(CODE "file(REMOVE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${modules}/__init__.py\")")
endif()
install(DIRECTORY ${PROJECT_NAME}/ DESTINATION "${modules}" PATTERN "*.pyc" EXCLUDE)
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} PATTERN "*.pyc" EXCLUDE)
install(FILES ${PROJECT_NAME}/nodes/fastdds_images.xml DESTINATION share/${PROJECT_NAME}/config)
install(PROGRAMS resource/headpose DESTINATION bin)
install(PROGRAMS resource/headpose DESTINATION lib/${PROJECT_NAME})

if(BUILD_TESTING)
  find_package(launch_testing_ament_cmake QUIET)
  if(launch_testing_ament_cmake_FOUND)
    add_launch_test(test/launch/test_replay_launch.py TIMEOUT 180)
    add_launch_test(test/launch/test_room_launch.py TIMEOUT 180)
  endif()
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
