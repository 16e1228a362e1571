# A Jetson's CSI camera, through JetPack's OpenCV and TensorRT.
# Build the engines first: uav-tracker doctor --engine tensorrt --size 1280x720
preset: airspace
engine: tensorrt
cameras:
  - name: csi
    source: >-
      nvarguscamerasrc ! video/x-raw(memory:NVMM),width=1280,height=720,framerate=30/1
      ! nvvidconv ! video/x-raw,format=BGRx ! appsink drop=true max-buffers=1
