"""libnccl, for ranks on one machine. Each pair has sockets, so nothing outlives a rank."""
