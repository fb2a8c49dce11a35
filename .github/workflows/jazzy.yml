# The colcon route on ROS 2 Jazzy from apt, with the real launch system. Linted, but not yet run.
name: Jazzy

on: [push, pull_request]

permissions:
  contents: read

jobs:
  colcon:
    runs-on: ubuntu-24.04
    container:
      image: ros:jazzy
      options: --shm-size=512m
    timeout-minutes: 40
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/headpose_ros
      - name: Install
        run: |
          apt-get update
          rosdep update --rosdistro jazzy
          rosdep install --from-paths src --ignore-src --skip-keys rviz2 -y
          apt-get install -y libegl1 libgl1 libgl1-mesa-dri
          python3 -m venv --system-site-packages ~/headpose_env
          ~/headpose_env/bin/pip install -r src/headpose_ros/requirements.txt "numpy<2" \
            hypothesis moderngl pygltflib
      - name: Build and test
        run: |
          source /opt/ros/jazzy/setup.bash
          source ~/headpose_env/bin/activate
          colcon build
          source install/setup.bash
          colcon test --return-code-on-test-failure --event-handlers console_direct+
          cd src/headpose_ros
          python -m pytest --ignore test/training --ignore test/launch --ignore test/viewer
