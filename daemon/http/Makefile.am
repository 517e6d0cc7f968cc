daemon_sources += daemon/log.c
