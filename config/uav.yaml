# A camera on a UAV, which places vehicles and people on the ground in metres.
preset: aerial
frame_id: map
ground_z_m: 0.0                       # MAVROS counts from where the vehicle started.
cameras:
  - name: nose
    image: /camera/image_raw          # Its lens comes from /camera/camera_info.
    pose: /mavros/local_position/pose
    position: [0.1, 0, -0.05]         # On the body, whose x is forward and z up.
    orientation_xyzw: [0.70711, -0.70711, 0, 0]   # Straight down, with the image's top forward.
