"""Operations that are written in terms of simpler ones, once for all front ends."""
