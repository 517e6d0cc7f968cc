daemon_sources += \
	daemon/http/body_builder.c \
	daemon/http/decoder.c \
	daemon/http/exchange.c \
	daemon/http/header_value.c \
	daemon/http/linger.c \
	daemon/http/listener.c \
	daemon/http/multipart.c \
	daemon/http/reply.c \
	daemon/http/request.c \
	daemon/http/response.c \
	daemon/http/router.c \
	daemon/http/server.c \
	daemon/http/spool.c \
	daemon/http/stream.c \
	daemon/http/upload.c \
	daemon/log.c
