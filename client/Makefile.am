bin_PROGRAMS += irstat
irstat_LDADD = libbase.a $(BASE_LIBS) $(CLIENT_LIBS) -lm
irstat_SOURCES = \
	client/analyze.c \
	client/build_files.c \
	client/catalogue.c \
	client/command_line.c \
	client/compare.c \
	client/gate.c \
	client/http.c \
	client/inputs.c \
	client/job.c \
	client/launcher/launcher.c \
	client/launcher/plan.c \
	client/main.c \
	client/output.c \
	client/pack.c \
	client/private_daemon.c \
	client/query.c \
	client/session.c \
	client/table_view.c \
	client/terminal.c \
	client/view.c

dist_man1_MANS = docs/irstat.1
bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions
dist_bashcompletion_DATA = client/completion/irstat
dist_zshcompletion_DATA = client/completion/_irstat
recipedir = $(docdir)/ci
dist_recipe_DATA = etc/ci/github-artifact.yml etc/ci/github-merge-base.yml \
	etc/ci/gitlab-merge-base.yml
