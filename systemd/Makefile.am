# What an installation holds beside the programs.
pkgsysconfdir = $(sysconfdir)/irstatd
systemdunitdir = $(prefix)/lib/systemd/system
sysusersdir = $(prefix)/lib/sysusers.d

systemdunit_DATA = systemd/irstatd.socket
man8_MANS = docs/irstatd.8

installed_config = $(DESTDIR)$(pkgsysconfdir)/irstatd.conf
installed_units = $(DESTDIR)$(systemdunitdir)
services = irstatd.service irstatd-runner.service

# The services are written here, so that they follow `make install prefix=...`. A config that is
# already there is the operator's, and stays.
install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(pkgsysconfdir)' '$(DESTDIR)$(systemdunitdir)' \
		'$(DESTDIR)$(sysusersdir)' '$(DESTDIR)$(docdir)'
	for unit in $(services); do \
		sed -e 's|@bindir[@]|$(bindir)|' -e 's|@pkgsysconfdir[@]|$(pkgsysconfdir)|' \
			'$(top_srcdir)'/systemd/$$unit.in >'$(installed_units)'/$$unit && \
		chmod 644 '$(installed_units)'/$$unit || exit; done
	$(INSTALL_DATA) '$(top_srcdir)/systemd/irstatd.sysusers' '$(DESTDIR)$(sysusersdir)/irstatd.conf'
	test -e '$(installed_config)' || \
		$(INSTALL_DATA) '$(top_srcdir)/etc/irstatd.conf' '$(installed_config)'
	$(INSTALL_DATA) '$(top_srcdir)'/docs/*.md '$(top_srcdir)/etc/sample.ll' \
		'$(top_srcdir)/etc/nats.conf' '$(DESTDIR)$(docdir)'

uninstall-local:
	rm -f $(services:%='$(installed_units)'/%) '$(DESTDIR)$(sysusersdir)/irstatd.conf'
	! cmp -s '$(top_srcdir)/etc/irstatd.conf' '$(installed_config)' || rm '$(installed_config)'
	for file in '$(top_srcdir)'/docs/*.md sample.ll nats.conf; do \
		rm -f '$(DESTDIR)$(docdir)'/"$${file##*/}"; done
