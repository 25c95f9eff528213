"""GCN3 machine code, against models of its manual."""
