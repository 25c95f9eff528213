"""libcusolver's dense part, on LAPACK."""
