# A room with four cameras. Copy this file and calibration.toml, and put in your own.
#   ros2 launch headpose_ros room.launch.py room:=room.yaml rviz:=true

# Lenses and poses of the cameras, relative to this file. docs/room.md gives the format.
calibration: calibration.toml

# The frame of the calibration and of all results: metres, z up, the floor at z = 0.
frame: room

# Each name must be in the calibration. Its images are read from <name>/image_raw unless you give
# a topic. A topic that ends in /compressed is read as sensor_msgs/CompressedImage.
cameras:
  southwest:
  southeast:
  northwest:
  northeast:
    topic: northeast/image_raw
    # source: /dev/video0     # or an RTSP address, for a camera without a ROS driver
    # In place of the calibration file, or of what its topics say:
    # lens: northeast.yaml    # a ROS camera YAML; or guess with fov_deg: 70
    # position: [2.4, 3.4, 2.7]
    # look_at: [0, 0, 0.9]
    # For a clock that is seconds off, as `headpose check` reports:
    # time_offset_s: -3.2     # or stamp: arrival
    # Where its picture shows a poster or a mannequin, in pixels:
    # ignore: [[[410, 80], [470, 160]]]

# What people may look at, besides each other.
targets:
  screen:
    rectangle: [[-0.4, -3.48, 1.3], [1.0, -3.48, 2.2]]  # two opposite corners, or all four
  # lamp: {point: [2.0, 0.0, 1.5]}
  # lens: {camera: northeast}
  # robot: {frame: robot_head}                          # a TF frame, which may move

# Heads beyond these walls are behind glass or in a mirror, and are left out.
# bounds: {x: [-2.5, 2.5], y: [-3.5, 3.5]}

# If you track heads yourself, name your headpose_ros/HeadPositions topic. It replaces the finder.
# head_positions: /my_tracker/heads

# Settings. Each can also be a launch argument or an option, which wins. These are the defaults.
# estimator: cnn            # cnn | mlp | ferns | mlp+ferns
# rule: product             # product | confusion_sum
# alignment: finder         # finder | ellipse
# smoothing: filter         # filter | none | lag (offline only)
# localise: false           # true lets the ferns correct each head's position
# remember_s: 60            # how long hair and clothes keep a number; 0 keeps no appearance
# min_confidence: 0.25      # the least probability at which a look counts
# device: cpu               # cpu | cuda | tensorrt | openvino | coreml

# Not set by default:
# preset: classic           # the system of the two papers
# models: my_models         # a folder from `headpose train`, relative to this file
