# scripts/package defines tree, sonde_version and glibc. The files are finished, so rpm is to change none.
%global __os_install_post %{nil}
%global _build_id_links none
%global _binary_payload w6.zstdio

Name: sonde
Version: %{sonde_version}
Release: 1
Summary: System profiler for Linux servers
License: Apache-2.0, and see /usr/share/doc/sonde/licenses
# The libraries in /usr/lib/sonde are for Sonde alone.
AutoReqProv: no
Requires: libc.so.6(GLIBC_%{glibc})(64bit)
Recommends: binutils
Suggests: curl, ipmitool, openssh-clients

%description
Sonde finds where a program or a machine loses time, down to the source line,
and says what to change.

%install
cp -al '%{tree}' '%{buildroot}/usr'

%files
%defattr(-,root,root)
/usr/bin/sonde
/usr/include/roofline_events.*
/usr/lib/librfevents.a
/usr/lib/sonde
/usr/lib/systemd/system/sonde.service
/usr/share/bash-completion/completions/sonde.bash
/usr/share/man/man1/sonde*
/usr/share/zsh/site-functions/_sonde
%dir /usr/share/doc/sonde
%doc /usr/share/doc/sonde/{README.md,CHANGELOG.md,docs,examples}
%license /usr/share/doc/sonde/{LICENSE,licenses}
