"""Models as ONNX graphs in eight-bit integers, which is how they run on an x86 processor.

The graphs are written out by hand. That takes seconds where tracing takes minutes, and lets a
text's result be the same, to the bit, whatever else is in its batch.
"""
