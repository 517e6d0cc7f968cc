daemon_sources +=
