"""Small transformer encoders on ONNX Runtime, and their files."""
