# A slim YOLO11 neck and head on MobileNetV3-large, in Ultralytics' model format.
nc: 10
backbone:
  - [-1, 1, nn.BatchNorm2d, []] # ImageNet's mean and deviation
  - [-1, 1, TorchVision, [960, mobilenet_v3_large, null, true, 2, true]]
  - [1, 1, Index, [40, 7]] # stride 8
  - [1, 1, Index, [112, 13]] # stride 16
  - [1, 1, Index, [960, 17]] # stride 32
head:
  - [-1, 1, Conv, [160, 1, 1]]
  - [-1, 1, SPPF, [160, 5]] # 6
  - [-1, 1, nn.Upsample, [null, 2, nearest]]
  - [[-1, 3], 1, Concat, [1]]
  - [-1, 1, C3k2, [96, false]] # 9
  - [-1, 1, nn.Upsample, [null, 2, nearest]]
  - [[-1, 2], 1, Concat, [1]]
  - [-1, 1, C3k2, [64, false]] # 12
  - [-1, 1, Conv, [48, 3, 2]]
  - [[-1, 9], 1, Concat, [1]]
  - [-1, 1, C3k2, [96, false]] # 15
  - [-1, 1, Conv, [64, 3, 2]]
  - [[-1, 6], 1, Concat, [1]]
  - [-1, 1, C3k2, [128, false]] # 18
  - [[12, 15, 18], 1, Detect, [nc]]
