"""Infrastructure shared by both models: inference runtimes, ONNX files and training."""
