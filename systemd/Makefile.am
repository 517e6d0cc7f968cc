# What an installation holds beside the programs.
pkgsysconfdir = $(sysconfdir)/irstatd
systemdunitdir = $(prefix)/lib/systemd/system
sysusersdir = $(prefix)/lib/sysusers.d

systemdunit_DATA = systemd/irstatd.socket
man8_MANS = docs/irstatd.8

installed_config = $(DESTDIR)$(pkgsysconfdir)/irstatd.conf
installed_service = $(DESTDIR)$(systemdunitdir)/irstatd.service

# The service is written here, so that it follows `make install prefix=...`. A config that is
# already there is the operator's, and stays.
install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(pkgsysconfdir)' '$(DESTDIR)$(systemdunitdir)' \
		'$(DESTDIR)$(sysusersdir)' '$(DESTDIR)$(docdir)'
	sed -e 's|@bindir[@]|$(bindir)|' -e 's|@pkgsysconfdir[@]|$(pkgsysconfdir)|' \
		'$(top_srcdir)/systemd/irstatd.service.in' >'$(installed_service)'
	chmod 644 '$(installed_service)'
	$(INSTALL_DATA) '$(top_srcdir)/systemd/irstatd.sysusers' '$(DESTDIR)$(sysusersdir)/irstatd.conf'
	test -e '$(installed_config)' || \
		$(INSTALL_DATA) '$(top_srcdir)/etc/irstatd.conf' '$(installed_config)'
	$(INSTALL_DATA) '$(top_srcdir)'/docs/*.md '$(top_srcdir)/etc/sample.ll' '$(DESTDIR)$(docdir)'

uninstall-local:
	rm -f '$(installed_service)' '$(DESTDIR)$(sysusersdir)/irstatd.conf'
	! cmp -s '$(top_srcdir)/etc/irstatd.conf' '$(installed_config)' || rm '$(installed_config)'
	for file in '$(top_srcdir)'/docs/*.md sample.ll; do \
		rm -f '$(DESTDIR)$(docdir)'/"$${file##*/}"; done
