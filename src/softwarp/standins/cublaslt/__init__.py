"""libcublasLt: products that descriptors describe, with epilogues."""
