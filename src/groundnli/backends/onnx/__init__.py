"""The default models as ONNX graphs, which is how they run on a CPU, with no torch.

The graphs are written out by hand. That takes seconds where tracing takes minutes, and lets a
text's result be the same, to the bit, whatever else is in its batch.
"""
